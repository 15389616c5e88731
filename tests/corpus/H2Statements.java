import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.HashSet;
import java.util.Set;

/** A pool's connection tracks its open statements, and one path of the caller forgets to close them. */
public class H2Statements {
    static final Set<PreparedStatement> open = new HashSet<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Connection connection = Database.create();
        load.run(2_000, number -> {
            PreparedStatement statement = connection.prepareStatement(Database.FIND + " and balance >= -" + number % 50);
            open.add(statement);
            Database.find(statement, number);
            if (!load.leaking || number % 7 != 0) {
                statement.close();
                open.remove(statement);
            }
        });
    }
}
