import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Allocates in ways that put a sampler to the test, and ends with System.gc().
 * Usage: Allocating late COUNT      keeps COUNT arrays of 16 KB from each of early() and late(), in that order
 *        Allocating large COUNT     a named thread allocates COUNT arrays of 1 MB, among smaller ones
 *        Allocating unloaded COUNT  keeps COUNT arrays from a class that is then unloaded
 *        Allocating humongous COUNT drops COUNT arrays of 3 MB, and prints "collections N"
 */
public class Allocating {
    public static final class Plugin implements Supplier<Object> {
        @Override
        public Object get() { return new char[500_000]; }
    }

    static final List<Object> held = new ArrayList<>();
    static volatile Object sink;

    static Object early() { return new long[2046]; }
    static Object late() { return new long[2046]; }

    static void large(int count) {
        for (int i = 0; i < count; i++) {
            sink = new int[1 << 18]; // The large one.
            sink = new short[500_000];
            for (int j = 0; j < i % 7 * 1000; j++) sink = new byte[100];
        }
    }

    static WeakReference<Class<?>> usePlugin(int count) throws Exception {
        byte[] code = Allocating.class.getResourceAsStream("Allocating$Plugin.class").readAllBytes();
        Class<?> type = new ClassLoader(null) {
            final Class<?> type = defineClass(null, code, 0, code.length);
        }.type;
        Supplier<?> plugin = (Supplier<?>) type.getConstructor().newInstance();
        for (int i = 0; i < count; i++) held.add(plugin.get());
        return new WeakReference<>(type);
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        if (args[0].equals("late")) {
            for (int i = 0; i < count; i++) held.add(early());
            for (int i = 0; i < count; i++) held.add(late());
        } else if (args[0].equals("large")) {
            Thread thread = new Thread(() -> large(count), "größer");
            thread.start();
            thread.join();
        } else if (args[0].equals("unloaded")) {
            WeakReference<Class<?>> type = usePlugin(count);
            for (int i = 0; i < 10 && type.get() != null; i++) System.gc();
            System.out.println(type.get() == null ? "unloaded" : "still loaded");
        } else {
            for (int i = 0; i < count; i++) sink = new byte[3 << 20];
            System.out.println("collections " + Beans.gen());
        }
        System.gc();
    }
}
