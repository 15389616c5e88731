import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** Threads that wait with an object on their stacks: virtual ones from JDK 21 on, and a few ordinary ones before. */
final class Virtual {
    static final class OnStack { int depth; }

    private static final boolean AVAILABLE = Runtime.version().feature() >= 21;
    private static final ExecutorService THREADS = executor();

    private static ExecutorService executor() {
        try {
            if (AVAILABLE) {
                return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
        });
    }

    private static void descend(int depth, Semaphore arrived, Semaphore release) {
        OnStack held = new OnStack();
        if (depth > 0) {
            descend(depth - 1, arrived, release);
        } else {
            arrived.release();
            release.acquireUninterruptibly();
        }
        java.lang.ref.Reference.reachabilityFence(held);
    }

    /** Returns what lets the threads finish. */
    static Runnable park(int wanted) {
        int count = AVAILABLE ? wanted : wanted / 20;
        Semaphore arrived = new Semaphore(0), release = new Semaphore(0);
        for (int i = 0; i < count; i++) {
            int depth = i % 12;
            THREADS.execute(() -> descend(depth, arrived, release));
        }
        arrived.acquireUninterruptibly(count);
        return () -> release.release(count);
    }
}
