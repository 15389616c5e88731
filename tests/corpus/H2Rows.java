import java.sql.Connection;
import java.sql.PreparedStatement;

/** An audit table in memory, beside a table of the same row classes. The purge has a wrong condition. */
public class H2Rows {
    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Connection connection = Database.create();
        connection.createStatement().execute("create table audit(id int primary key, note varchar)");
        PreparedStatement update = connection.prepareStatement("update account set balance = balance + 1 where id = ?");
        PreparedStatement insert = connection.prepareStatement("insert into audit values(?, ?)");
        PreparedStatement purge = connection.prepareStatement("delete from audit where id < ?");
        load.run(2_000, number -> {
            update.setInt(1, number * 31 % Database.ACCOUNTS);
            update.execute();
            insert.setInt(1, number);
            insert.setString(2, "credited " + number);
            insert.execute();
            if (number % 5_000 == 0) {
                purge.setInt(1, load.leaking ? 0 : number - 2_000);
                purge.execute();
            }
        });
    }
}
