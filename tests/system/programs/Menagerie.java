import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/** Holds objects of every shape, with dead ones among them, and then obeys Remote. */
public class Menagerie {
    static class Base { byte a; Object b; }
    static final class Derived extends Base { long c; boolean d; Object e; }
    static final class Dense { int a; }
    static final class Größe { char a; }
    enum Colour { RED, GREEN }

    static final int GAPS = 5_000;
    static final List<Object> held = new ArrayList<>();

    static void addArrays() {
        Class<?>[] elements = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class,
            double.class, String.class, int[].class, Derived[][].class};
        for (Class<?> element : elements) {
            for (int length = 0; length < 20; length++) held.add(Array.newInstance(element, length));
        }
        held.add(new byte[(1 << 20) - 16]); // One G1 region to the byte.
        held.add(new long[400_001]);
        held.add(new Base[900_000]);
    }

    static void addInstances() throws ReflectiveOperationException {
        Map<String, Object> map = new TreeMap<>();
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        for (int i = 0; i < 2_000; i++) {
            int captured = i;
            map.put("key " + i, i % 2 == 0 ? new Derived() : (IntSupplier) () -> captured);
            held.addAll(List.of(new SoftReference<>(new Base()), new WeakReference<>(new Base()),
                    new PhantomReference<>(new Base(), queue)));
        }
        held.addAll(List.of(map, new Größe(), Colour.GREEN, new IllegalStateException()));
        held.add(Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null));
        for (int kind = 0; kind < 30; kind++) {
            Object[] instances = Throwaway.instances(kind, 10 + kind);
            if (kind % 5 < 2) held.add(instances);
        }
        held.add(Virtual.park(200));
    }

    /** So few die here that a full collection leaves them, or filler, in place. Some are of unloaded classes. */
    static void addGaps() throws ReflectiveOperationException {
        Object[] dense = new Object[GAPS * 60];
        Object[] doomed = Throwaway.instances(0, 1);
        var constructor = doomed[0].getClass().getConstructor();
        for (int i = 0; i < dense.length; i++) dense[i] = i % 600 == 0 ? constructor.newInstance() : new Dense();
        held.add(dense);
        System.gc();
        for (int i = 0; i < dense.length; i += 60) dense[i] = null;
    }

    public static void main(String[] args) throws Exception {
        addGaps();
        addArrays();
        addInstances();
        Remote.serve();
    }
}
