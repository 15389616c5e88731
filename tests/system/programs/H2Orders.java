import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.SplittableRandom;

/** Transactions on the latest orders in an H2 database in memory. Usage: H2Orders ROWS TRANSACTIONS */
public class H2Orders {
    private final SplittableRandom random = new SplittableRandom(1);
    private final Connection database = DriverManager.getConnection("jdbc:h2:mem:orders;DB_CLOSE_ON_EXIT=FALSE");
    private final PreparedStatement insert, delete, update, query;
    private final int rows;
    private long next;

    H2Orders(int rows) throws SQLException {
        this.rows = rows;
        database.createStatement().execute("""
                create table orders(id bigint primary key, customer int, note varchar, amount decimal(10, 2));
                create index on orders(customer)""");
        insert = database.prepareStatement("insert into orders values(?1, ?2, 'order ' || ?1, ?2 / 7.0)");
        delete = database.prepareStatement("delete from orders where id = ?");
        update = database.prepareStatement("update orders set amount = amount + 1 where id = ?");
        query = database.prepareStatement("select note, amount from orders where customer = ? order by amount");
        while (next < rows) addOrder();
        database.setAutoCommit(false);
    }

    private void addOrder() throws SQLException {
        insert.setLong(1, next++);
        insert.setInt(2, random.nextInt(rows / 10));
        insert.execute();
    }

    long step() throws SQLException {
        delete.setLong(1, next - rows);
        delete.execute();
        addOrder();
        update.setLong(1, next - 1 - random.nextInt(rows));
        update.execute();
        query.setInt(1, random.nextInt(rows / 10));
        long checksum = 0;
        try (ResultSet found = query.executeQuery()) {
            while (found.next()) checksum += found.getString(1).length();
        }
        database.commit();
        return checksum;
    }

    public static void main(String[] args) throws SQLException {
        H2Orders orders = new H2Orders(Integer.parseInt(args[0]));
        long checksum = 0;
        for (int i = Integer.parseInt(args[1]); i > 0; i--) checksum += orders.step();
        System.out.println("checksum " + checksum);
    }
}
