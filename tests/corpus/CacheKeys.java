import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** A cache that is still filling, ever more slowly, when the run ends. With a broken equals() it never gets a hit. */
public class CacheKeys {
    static final class Key {
        static boolean broken;
        final int id;

        Key(int id) {
            this.id = id;
        }

        @Override
        public boolean equals(Object other) {
            return !broken && other instanceof Key key && key.id == id;
        }

        @Override
        public int hashCode() {
            return id;
        }
    }

    static final Map<Key, String> cache = new HashMap<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        Key.broken = load.leaking;
        int keys = (int) (load.seconds * 2_000);
        load.run(5_000, number -> cache.computeIfAbsent(new Key(random.nextInt(keys)), key -> "price of " + key.id));
    }
}
