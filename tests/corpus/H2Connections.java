import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Connections are borrowed for a random while. After a rare error, one is never given back. */
public class H2Connections {
    static final List<Connection> borrowed = new ArrayList<>();
    static final List<Connection> forgotten = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        Database.create().close();
        load.run(500, number -> {
            Connection connection = Database.connect();
            try (PreparedStatement statement = connection.prepareStatement(Database.FIND)) {
                Database.find(statement, number);
            }
            (load.leaking && random.nextInt(20) == 0 ? forgotten : borrowed).add(connection);
            while (borrowed.size() > random.nextInt(2_000)) {
                borrowed.remove(random.nextInt(borrowed.size())).close();
            }
        });
    }
}
