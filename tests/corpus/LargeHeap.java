import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** 12 M live objects in a cache that replaces entries at random. Some replaced orders stay on a list. */
public class LargeHeap {
    record Order(long id, String sku) {}

    record Account(String user, List<Order> orders) {}

    static final int ACCOUNTS = 1_000_000;
    static final Map<Long, Account> cache = new HashMap<>();
    static final List<Order> disputed = new ArrayList<>();

    static Account account(long id) {
        return new Account("user-" + id, List.of(new Order(id, "sku-" + id), new Order(id + 1, "sku-" + (id + 1))));
    }

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        for (long id = 0; id < ACCOUNTS; id++) {
            cache.put(id, account(id));
        }
        load.run(5_000, number -> {
            long id = random.nextInt(ACCOUNTS);
            Account replaced = cache.put(id, account(id));
            if (load.leaking && number % 5 == 0) {
                disputed.add(replaced.orders.get(0));
            }
        });
    }
}
