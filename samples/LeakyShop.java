import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * A shop with three kinds of object, which the table's Avg.age and Gens columns tell apart.
 *
 * <ul>
 *   <li>Product: made at start-up and kept for good. Old, but all of one age.
 *   <li>Order: the latest few thousand are kept. Always young.
 *   <li>Session: never taken off the listener list. This is the leak, and the only one whose Gens keeps rising.
 * </ul>
 *
 * Usage: LeakyShop [CUSTOMERS]
 */
public class LeakyShop {
    static final class Product {
        final String name;

        Product(int number) {
            name = "product-" + number;
        }
    }

    static final class Order {
        final Product product;
        final int quantity;

        Order(Product product, int quantity) {
            this.product = product;
            this.quantity = quantity;
        }
    }

    interface PriceListener {
        void priceChanged(Product product);
    }

    static final class Session implements PriceListener {
        final List<Product> cart = new ArrayList<>();
        boolean stale;

        @Override
        public void priceChanged(Product product) {
            stale |= cart.contains(product);
        }
    }

    private final List<Product> catalogue = new ArrayList<>();
    private final Queue<Order> recentOrders = new ArrayDeque<>();
    private final List<PriceListener> listeners = new ArrayList<>();
    private long bytesServed;

    LeakyShop() {
        for (int number = 0; number < 5_000; number++) {
            catalogue.add(new Product(number));
        }
    }

    void serve(int customer) {
        Session session = new Session();
        listeners.add(session);

        Product product = catalogue.get(customer % catalogue.size());
        session.cart.add(product);
        bytesServed += ("<li>" + product.name + "</li>").repeat(200).length();

        recentOrders.add(new Order(product, 1 + customer % 3));
        if (recentOrders.size() > 2_000) {
            recentOrders.remove();
        }
        // The bug: listeners.remove(session) belongs here.
    }

    public static void main(String[] args) {
        int customers = args.length > 0 ? Integer.parseInt(args[0]) : 200_000;
        LeakyShop shop = new LeakyShop();
        for (int customer = 0; customer < customers; customer++) {
            shop.serve(customer);
        }
        System.out.println("Served " + shop.bytesServed / 1_000_000 + " MB to " + customers + " customers");
    }
}
