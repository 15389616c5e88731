import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** An H2 database of accounts, in memory. */
final class Database {
    static final int ACCOUNTS = 5_000;
    static final String FIND = "select name, balance from account where id = ?";

    static Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:h2:mem:bank;DB_CLOSE_DELAY=-1");
    }

    static Connection create() throws SQLException {
        Connection connection = connect();
        try (Statement statement = connection.createStatement()) {
            statement.execute("create table account(id int primary key, name varchar, balance bigint)");
            statement.execute("insert into account select x, 'owner ' || x, x from system_range(0, " + ACCOUNTS + ")");
        }
        return connection;
    }

    static void find(PreparedStatement statement, int number) throws SQLException {
        statement.setInt(1, number % ACCOUNTS);
        try (ResultSet result = statement.executeQuery()) {
            result.next();
            Load.sink = result.getString(1);
        }
    }
}
