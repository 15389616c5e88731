import java.nio.file.Files;
import java.nio.file.Path;

/** Declares the calls in every shape that gcprof binds, and in some that it must leave alone. */
public class Shapes {
    static class Plain {
        static native void EnableHeapDumping(boolean on);
        static native int ReportHeapSummary();
        static native int DumpHeap(String path);
    }

    static class Members {
        private native void EnableHeapDumping(int on);
        synchronized native int EnableHeapDumping(boolean on);
        native void ReportHeapSummary();
        native void DumpHeap(String path);
    }

    static class Booleans {
        static native boolean ReportHeapSummary();
        static native boolean DumpHeap(String path);
    }

    static class Unrelated {
        static native int DumpHeap(long handle);
        static int ReportHeapSummary() { return 42; }
    }

    public static class Reloaded {
        public static native int ReportHeapSummary();
    }

    static void show(String what, Object result) {
        System.out.println(what + " " + result);
    }

    public static void main(String[] arguments) throws Throwable {
        Members members = new Members();
        System.gc();
        Plain.EnableHeapDumping(true);
        System.gc();
        members.EnableHeapDumping(0);
        System.gc();
        members.EnableHeapDumping(256); // Its low byte is 0.
        System.gc();
        show("switch", members.EnableHeapDumping(false));
        System.gc();

        show("summary", Plain.ReportHeapSummary());
        members.ReportHeapSummary();
        show("summary", Booleans.ReportHeapSummary());
        show("dump", Plain.DumpHeap("plain.hprof"));
        members.DumpHeap("n\u00e4me \ud83d\ude00.txt");
        show("dump", Booleans.DumpHeap("plain.hprof"));
        show("null", Plain.DumpHeap(null));
        show("nowhere", Booleans.DumpHeap("missing/heap.hprof"));

        show("unrelated", Unrelated.ReportHeapSummary());
        try {
            Unrelated.DumpHeap(1);
        } catch (UnsatisfiedLinkError expected) {
            show("unrelated", "unbound");
        }

        byte[] code = Files.readAllBytes(Path.of(Shapes.class.getResource("Shapes$Reloaded.class").toURI()));
        Class<?> other = new ClassLoader(null) {
            final Class<?> type = defineClass(null, code, 0, code.length);
        }.type;
        show("loader", other.getMethod("ReportHeapSummary").invoke(null));
    }
}
