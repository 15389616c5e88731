import java.util.ArrayList;
import java.util.List;

/**
 * Watches the heap during one phase of a program only. It needs no jar: gcprof binds these native methods by name.
 *
 *     gcprof run -o off,top=5 -- java samples/Switching.java
 */
public class Switching {
    static native void EnableHeapDumping(boolean on);

    static native int ReportHeapSummary();

    static native int DumpHeap(String path);

    static final class Entry {
        final byte[] payload = new byte[100];
    }

    static final List<Entry> index = new ArrayList<>();

    public static void main(String[] arguments) {
        System.gc(); // No table: gcprof was loaded switched off.

        try {
            EnableHeapDumping(true);
        } catch (UnsatisfiedLinkError absent) {
            System.out.println("This JVM runs without gcprof.");
            return;
        }
        for (int i = 0; i < 50_000; i++) {
            index.add(new Entry());
        }
        System.gc(); // One table.
        EnableHeapDumping(false);

        // These two work while switched off, and cause no collection.
        index.subList(20_000, index.size()).clear();
        boolean done = ReportHeapSummary() == 0 && DumpHeap("switching.hprof") == 0;
        System.out.println(done ? "Wrote a summary and a dump." : "Failed: stderr says why.");
    }
}
