import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Holds objects in every way that a dump could miss or misname, and some secrets. Each class of held object tells how
 * it is held. Commands on stdin: "dump PATH", "gc", "on", "off" and "weaken". Each is answered with "done STATUS".
 */
public class Holders {
    static native int DumpHeap(String path);
    static native void EnableHeapDumping(boolean on);

    static final class InBase {}
    static final class InDerived {}
    static final class InGröße {}
    static final class InStatic {}
    static final class InInterface {}
    static final class InArray {}
    static final class InFrame {}
    static final class InClassValue {}
    static final class InScalar {}
    static final class InLoader {}
    static final class Softly {}
    static final class Weakly {}
    static final class Phantomly {}
    static final class OnlyWeakly {}

    interface Top { Object FIRST = new InInterface(); int NUMBER = 1; }
    interface Left extends Top { long WIDE = 2; }
    interface Right extends Top { String TEXT = "right"; }

    static class Base implements Left {
        static int counter = 7;
        byte small = -3;
        Object same = new InBase();
    }

    static final class Derived extends Base implements Right, Top {
        static Object shared = new InStatic();
        Object same = new InDerived();
        Object größe𝛑 = new InGröße();
        boolean flag = true;
        char letter = 'é';
        short brief = -300;
        float single = 1.5f;
        double real = -2.25;
    }

    enum Mood { CHEERFUL, MÜDE_Ω }

    /** The tests know these values. */
    static final class Secrets {
        static long staticNumber = 0x5EC2E75EC2E70001L;
        long number = 0x5EC2E75EC2E70002L;
        Long boxed = 0x5EC2E75EC2E70003L;
        long[] numbers = {0x5EC2E75EC2E70004L, -1};
        String narrow = "hunter2-narrow \"quoted\"\n";
        String wide = "hunter2-wide-Ω𝛑";
        char[] characters = "hunter2-characters".toCharArray();
        byte[] large = Arrays.copyOf("hunter2-large".getBytes(), 600_000);
        int size = 0x5EC2E705;
        String name = "hunter2-name";
    }

    static final class Keeper extends ClassLoader {
        final Object kept = new InLoader();

        Object instance() throws Exception {
            byte[] code = Holders.class.getResourceAsStream("Holders$Loaded.class").readAllBytes();
            return defineClass("Holders$Loaded", code, 0, code.length).getConstructor().newInstance();
        }
    }

    public static final class Loaded { static final Loaded[] OWN = {new Loaded(), new Loaded()}; }

    static final class Wrapper {
        final Object inner;

        Wrapper(Object inner) { this.inner = inner; }
    }

    static final Semaphore arrived = new Semaphore(0), never = new Semaphore(0);
    static final List<Object> held = new ArrayList<>();
    static final Derived derived = new Derived();
    static final Secrets secrets = new Secrets();
    static final Object[] sparse = new Object[100_000];
    static final ClassValue<Object> values = new ClassValue<>() {
        protected Object computeValue(Class<?> type) { return new InClassValue(); }
    };
    static Reference<Object> soft, weak, phantom, onlyWeak;
    static Object handed, sink;

    static void waitWithLocal() {
        Object local = new InFrame();
        arrived.release();
        never.acquireUninterruptibly(); // The line that the tests look for.
        sink = local;
    }

    static Object take() {
        Object taken = handed;
        handed = null;
        return taken;
    }

    /** Once compiled, the wrapper exists only in this frame's registers and slots. */
    static void waitWithScalar(Semaphore gate) {
        Wrapper wrapper = new Wrapper(take());
        pass(gate);
        sink = wrapper.inner;
    }

    static void pass(Semaphore gate) {
        if (gate == never) arrived.release();
        if (gate != null) gate.acquireUninterruptibly();
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        arrived.acquireUninterruptibly();
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
    }

    static void setUp() throws Exception {
        sparse[99_999] = new InArray();
        held.addAll(List.of(new Weakly(), new Phantomly(), Mood.MÜDE_Ω, new Keeper().instance(), Top.FIRST));
        weak = new WeakReference<>(held.get(0));
        phantom = new PhantomReference<>(held.get(1), null);
        values.get(Base.class);
        Supplier<String> onlyInItsCallSite = () -> "";
        onlyInItsCallSite.get();
        start("wärter \"1\"\n", Holders::waitWithLocal);
        start("scalar", () -> {
            for (int i = 0; i < 20_000; i++) waitWithScalar(null);
            handed = new InScalar();
            waitWithScalar(never);
        });
        held.add(Virtual.park(40));
    }

    public static void main(String[] args) throws Exception {
        setUp();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null; ) {
            int status = line.startsWith("dump ") ? DumpHeap(line.substring(5)) : 0;
            if (line.equals("gc")) System.gc();
            if (line.equals("on") || line.equals("off")) EnableHeapDumping(line.equals("on"));
            if (line.equals("weaken")) onlyWeak = new WeakReference<>(new OnlyWeakly());
            if (line.equals("weaken")) soft = new SoftReference<>(new Softly());
            System.out.println("done ".concat(Integer.toString(status)));
        }
    }
}
