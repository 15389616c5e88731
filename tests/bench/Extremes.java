import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/**
 * Builds a heap that is extreme in one way, and then allocates garbage through a number of collections.
 * Usage: Extremes SHAPE SIZE COLLECTIONS [ACTION...], where the actions are those of Service.
 *
 *   empty    nothing
 *   classes  SIZE classes, each with a loader of its own and one instance
 *   threads  SIZE waiting threads of 30 frames
 *   arrays   SIZE megabytes, in one long[] and one Object[] that is full of references
 *   trees    SIZE megabytes of small objects
 */
public class Extremes {
    record Tree(Tree left, Tree right, long a, long b, long c, long d, long e) {}

    static final List<Object> held = new ArrayList<>();
    static Object sink;

    static Tree tree(int depth) {
        return depth == 0 ? null : new Tree(tree(depth - 1), tree(depth - 1), 1, 2, 3, 4, 5);
    }

    static void waitBelow(int frames, Semaphore arrived) {
        Object local = new int[4];
        if (frames > 1) {
            waitBelow(frames - 1, arrived);
        } else {
            arrived.release();
            new Semaphore(0).acquireUninterruptibly();
        }
        sink = local;
    }

    static void startThreads(int count) {
        Semaphore arrived = new Semaphore(0);
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> waitBelow(30, arrived));
            thread.setDaemon(true);
            thread.start();
        }
        arrived.acquireUninterruptibly(count);
    }

    static void build(String shape, int size) throws Exception {
        switch (shape) {
            case "empty" -> {}
            case "classes" -> {
                for (int i = 0; i < size; i++) held.add(Throwaway.define(i).getConstructor().newInstance());
            }
            case "threads" -> startThreads(size);
            case "arrays" -> {
                Object[] references = new Object[size << 17];
                for (int i = 0; i < references.length; i++) references[i] = Integer.valueOf(i & 127);
                held.add(references);
                held.add(new long[size << 16]);
            }
            case "trees" -> {
                for (int i = 0; i < size; i++) held.add(tree(14));
            }
            default -> throw new IllegalArgumentException(shape);
        }
    }

    public static void main(String[] args) throws Exception {
        build(args[0], Integer.parseInt(args[1]));
        long start = System.nanoTime(), last = Beans.gen() + Integer.parseInt(args[2]);
        while (Beans.gen() < last) {
            for (int i = 0; i < 1_000; i++) sink = new byte[100];
        }
        System.out.println("work " + (System.nanoTime() - start) / 1_000_000 + " ms");

        // With one account and no requests, Service only times the actions.
        List<String> actions = new ArrayList<>(List.of("1", "0"));
        actions.addAll(List.of(args).subList(3, args.length));
        Service.main(actions.toArray(String[]::new));
    }
}
