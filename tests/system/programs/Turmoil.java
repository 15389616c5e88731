import java.util.Random;
import java.util.zip.Deflater;

/**
 * Churns whatever makes a heap hard to read, each kind on its own thread, and obeys Remote.
 * Usage: Turmoil KIND...    of objects, threads, virtual, loaders, humongous, critical and full
 */
public class Turmoil {
    static final class Node { Node next; int[] payload; }

    static final Random random = new Random(1);
    static volatile Object sink;

    /** Holds a value for a random time. */
    static Object keep(Object[] slots, Object value) {
        int slot = random.nextInt(slots.length);
        Object old = slots[slot];
        slots[slot] = value;
        return old;
    }

    static Node chain(int length) {
        Node head = null;
        for (int i = 0; i < length; i++) {
            Node node = new Node();
            node.next = head;
            node.payload = new int[i % 24];
            head = node;
        }
        return head;
    }

    static Remote.Work objects() {
        Object[] slots = new Object[1_000];
        return () -> {
            keep(slots, chain(50));
            for (int i = 0; i < 20; i++) sink = chain(50);
        };
    }

    static Remote.Work threads() {
        return () -> {
            Thread[] threads = new Thread[6];
            for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> sink = chain(300))).start();
            for (Thread thread : threads) thread.join();
        };
    }

    static Remote.Work virtual() {
        Object[] slots = new Object[10];
        return () -> {
            Runnable release = (Runnable) keep(slots, Virtual.park(40));
            if (release != null) release.run();
            Thread.sleep(1);
        };
    }

    static Remote.Work loaders() {
        Object[] slots = new Object[60];
        return () -> {
            keep(slots, Throwaway.instances(random.nextInt(3), 1 + random.nextInt(300)));
            if (random.nextInt(4) == 0) Thread.sleep(1);
        };
    }

    static Remote.Work humongous() {
        Object[] slots = new Object[2];
        return () -> {
            int length = 140_000 + random.nextInt(300_000);
            sink = random.nextInt(4) == 0 ? new Node[length] : new float[length];
            if (random.nextInt(5) == 0) keep(slots, sink);
            Thread.sleep(10);
        };
    }

    /** Deflater holds its arrays in a JNI critical region, which delays collections, or on JDK 25 pins G1's regions. */
    static Remote.Work critical() {
        Deflater deflater = new Deflater();
        return () -> {
            byte[] input = new byte[20_000];
            random.nextBytes(input);
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(new byte[30_000]);
            Thread.sleep(1);
        };
    }

    /** Keeps the heap nearly full for a while, and then lets go. */
    static Remote.Work full() {
        Runtime runtime = Runtime.getRuntime();
        Object[] ballast = new Object[(int) (runtime.maxMemory() * 0.45 / 4_000)];
        return () -> {
            for (int i = 0; i < 2 * ballast.length; i++) ballast[i % ballast.length] = new long[500];
            Thread.sleep(20);
            java.util.Arrays.fill(ballast, null);
            Thread.sleep(100);
        };
    }

    static void start(String kind) throws ReflectiveOperationException {
        Remote.Work work = (Remote.Work) Turmoil.class.getDeclaredMethod(kind).invoke(null);
        Remote.repeat(kind, () -> {
            try {
                work.step();
            } catch (OutOfMemoryError passing) {
                // A JVM may give up on one allocation while another thread is in a critical region.
            }
        });
    }

    public static void main(String[] args) throws Exception {
        for (String kind : args) start(kind);
        Remote.serve();
    }
}
