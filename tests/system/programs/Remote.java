import java.io.IOException;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Runs a program's work on threads that a test can bring to rest, so that two looks at the heap see the same objects.
 * Each command is a letter on stdin, and is answered with "gen GEN":
 * p pauses the work, r resumes it, g calls System.gc(), s asks for a summary, m first prints "malloc BYTES" (which
 * needs malloc_meter.c), and any other letter only asks.
 */
final class Remote {
    interface Work {
        void step() throws Exception;
    }

    private static final ReentrantReadWriteLock working = new ReentrantReadWriteLock(true);

    static native int ReportHeapSummary();
    static native long mallocBytes();

    /** Repeats `work` on a thread of its own. Anything that it throws ends the JVM with status 3. */
    static void repeat(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    working.readLock().lock();
                    work.step();
                    working.readLock().unlock();
                }
            } catch (Throwable problem) {
                problem.printStackTrace();
            } finally {
                Runtime.getRuntime().halt(3);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns when stdin ends. */
    static void serve() throws IOException {
        for (int command = 'n'; command >= 0; command = System.in.read()) {
            if (command == '\n') continue;
            if (command == 'p') working.writeLock().lock();
            if (command == 'r') working.writeLock().unlock();
            if (command == 'g') System.gc();
            if (command == 's' && ReportHeapSummary() != 0) throw new IllegalStateException("no summary");
            if (command == 'm') System.out.println("malloc ".concat(Long.toString(mallocBytes())));
            System.out.println("gen ".concat(Long.toString(Beans.gen())));
        }
    }
}
