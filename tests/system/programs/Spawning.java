import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;

/** Looks at the heap while other threads are in the constructor of a virtual thread. Needs JDK 21. */
public class Spawning {
    static native int DumpHeap(String path);
    static native int ReportHeapSummary();

    static volatile Thread unstarted;

    public static void main(String[] args) throws Exception {
        ThreadFactory factory = Thread.ofVirtual().factory();
        for (int i = 0; i < 2; i++) {
            Thread.ofPlatform().daemon().start(() -> {
                while (true) unstarted = factory.newThread(Thread::yield);
            });
        }
        for (int i = 0; i < 5; i++) {
            if (ReportHeapSummary() != 0 || DumpHeap("heap.hprof") != 0) throw new IllegalStateException();
            Files.delete(Path.of("heap.hprof"));
        }
    }
}
