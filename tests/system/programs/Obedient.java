import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps 1,000 Items and obeys commands: first its arguments, then the lines of stdin. It answers each with a line that
 * starts with the command's word, and prints nothing that depends on an agent, except for the results of calls to one.
 */
public class Obedient {
    static final class Item {
        long serial;
    }

    static final class Link {
        Link next;
        final long[] payload = new long[4];
    }

    static native void EnableHeapDumping(boolean on);

    static native int ReportHeapSummary();

    static native int DumpHeap(String path);

    static final List<Item> items = new ArrayList<>();
    static Link chain;
    static volatile Object garbage;
    static volatile boolean busy;

    public static void main(String[] arguments) throws Exception {
        keep(1000);
        for (String argument : arguments) {
            obey(argument);
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            obey(line);
        }
    }

    static void obey(String line) throws Exception {
        String[] words = line.split(" ", 2);
        Object result = perform(words[0], words.length > 1 ? words[1] : "1");
        System.out.println(words[0] + " " + result);
    }

    static Object perform(String command, String argument) throws Exception {
        switch (command) {
            case "summary": return ReportHeapSummary();
            case "dump": return DumpHeap(argument);
            case "gen": return Beans.gen();
            case "spawn": return spawn();
            case "on": EnableHeapDumping(true); break;
            case "off": EnableHeapDumping(false); break;
            case "keep": keep(Integer.parseInt(argument)); break;
            case "chain": for (int i = Integer.parseInt(argument); i > 0; i--) extend(); break;
            case "gc": for (int i = Integer.parseInt(argument); i > 0; i--) System.gc(); break;
            case "allocate": for (int i = Integer.parseInt(argument) << 10; i > 0; i--) garbage = new byte[1008]; break;
            case "load": background(() -> garbage = new byte[1008]); break;
            case "collecting": background(System::gc); break;
            case "dumping": background(() -> DumpHeap(argument)); break;
            case "rest": busy = false; break;
            case "sleep": Thread.sleep(Integer.parseInt(argument)); break;
            case "toggle": toggle(Integer.parseInt(argument)); break;
            case "exhaust": while (true) extend();
            case "metaspace": return exhaustMetaspace();
            case "exit": System.exit(Integer.parseInt(argument)); break;
            case "halt": Runtime.getRuntime().halt(Integer.parseInt(argument)); break;
            default: throw new IllegalArgumentException(command);
        }
        return "done";
    }

    static void keep(int count) {
        for (int i = 0; i < count; i++) {
            items.add(new Item());
        }
    }

    static void extend() {
        Link link = new Link();
        link.next = chain;
        chain = link;
    }

    static void background(Runnable step) {
        busy = true;
        Thread thread = new Thread(() -> {
            while (busy) step.run();
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** Four threads share the toggles, and now and then ask for a summary in between. */
    static void toggle(int count) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 4; t++) {
            threads.add(new Thread(() -> {
                for (int i = 0; i < count / 4; i++) {
                    EnableHeapDumping(i % 2 == 0);
                    if (i % 50 == 0 && ReportHeapSummary() != 0) System.out.println("failed to summarize");
                    for (int j = 0; j < 300; j++) garbage = new byte[1008];
                }
            }));
            threads.get(t).start();
        }
        for (Thread thread : threads) thread.join();
    }

    static String exhaustMetaspace() throws Exception {
        byte[] code = Obedient.class.getResourceAsStream("Obedient$Item.class").readAllBytes();
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) {
                kept.add(new ClassLoader(null) {
                    final Class<?> type = defineClass(null, code, 0, code.length);
                }.type);
            }
        } catch (OutOfMemoryError expected) {
            kept.clear();
            System.gc();
            return expected.getMessage();
        }
    }

    static int spawn() throws Exception {
        String java = System.getProperty("java.home") + "/bin/java";
        Process child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Obedient", "keep 500", "gc", "exit 7")
                .redirectOutput(ProcessBuilder.Redirect.INHERIT).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        return child.waitFor();
    }
}
