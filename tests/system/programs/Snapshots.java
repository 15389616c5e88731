import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Dumps the heap again and again while threads, classes and compiled code come and go. Every KEPT-th dump stays, as
 * kept-N.hprof. Usage: Snapshots DUMPS KEPT
 */
public class Snapshots {
    static native int DumpHeap(String path);

    public static void main(String[] args) throws Exception {
        for (String kind : "objects threads virtual loaders".split(" ")) Turmoil.start(kind);
        for (int i = 0; i < 100; i++) {
            Remote.repeat("worker", () -> {
                Turmoil.sink = String.format("%s", Throwaway.instances(0, 20)[0]);
                Thread.sleep(200);
            });
        }
        int dumps = Integer.parseInt(args[0]), kept = Integer.parseInt(args[1]);
        for (int i = 1; i <= dumps; i++) {
            String name = i % kept == 0 ? "kept-" + i + ".hprof" : "passing.hprof";
            if (DumpHeap(name) != 0) throw new IllegalStateException("dump " + i + " failed");
            if (i % kept != 0) Files.delete(Path.of(name));
        }
        long deadline = System.nanoTime() + 30_000_000_000L;
        while (ProcessHandle.current().children().count() > 0 && System.nanoTime() < deadline) Thread.sleep(10);
        System.out.println("children " + ProcessHandle.current().children().count());
    }
}
