import java.util.Arrays;

/** Makes 1,000 items, keeps 400 through a full collection, and waits for the end of stdin. */
public class Collecting {
    static final class Item {
    }

    static final Item[] items = new Item[1000];

    public static void main(String[] arguments) throws Exception {
        Arrays.setAll(items, index -> new Item());
        Arrays.fill(items, 400, items.length, null);
        System.gc();
        System.out.println("ready");
        System.in.read();
    }
}
