import java.io.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

/** Holds objects in the ways that real programs leak them, says "ready" and waits. It is Java 8, for old JVMs. */
public class Keepers {
    static class Statement { final byte[] plan = new byte[1000]; }
    static class Connection { final List<Statement> openStatements = new ArrayList<>(); }
    static class Pool { static Connection shared = new Connection(); }
    static class Link { Link next; long number; }
    static class Listener { int number; }
    static class Buffer { final long[] cells = new long[5000]; }
    static class Request { int number; }
    static class Job { int number; }
    static class Parked { int number; }
    static class Cached { int number; }
    static class Item { int number; }
    static class Session { final char[] état = new char[100]; }
    static class Base { byte flag; }
    static class Middle extends Base { long wide; byte small; }
    static class Padded extends Middle { short narrow; Object reference; }

    public static class Plugin { static final byte[] DATA = new byte[200_000]; }

    static class PluginLoader extends ClassLoader {
        Object instantiate(byte[] code) throws Exception {
            return defineClass("Keepers$Plugin", code, 0, code.length).getConstructor().newInstance();
        }
    }

    static Link chain;
    static final Set<Listener> many = new HashSet<>();
    static final Deque<Listener> few = new ArrayDeque<>();
    static final ThreadLocal<Buffer> buffers = new ThreadLocal<>();
    static final Map<String, Object> plugins = new HashMap<>();
    static class Watch { static final List<Reference<Object>> loaders = new ArrayList<>(); }
    static final Map<Integer, Session> sessions = new LinkedHashMap<>();
    static final List<Object> others = new ArrayList<>();
    static SoftReference<Cached> cache = new SoftReference<>(new Cached());
    static String secret = new StringBuilder("2retnuh").reverse().toString();

    static final List<Item> linkedList = new LinkedList<>();
    static final Queue<Item> blockingQueue = new LinkedBlockingQueue<>();
    static final List<Item> copyOnWrite = new CopyOnWriteArrayList<>();
    static final Map<Integer, Item> treeMap = new TreeMap<>();
    static final Map<Integer, Item> concurrentMap = new ConcurrentHashMap<>();
    static final Map<Integer, Item> skipList = new ConcurrentSkipListMap<>();
    static final Map<Integer, Item> identityMap = new IdentityHashMap<>();
    static final Map<Integer, Item> weakMap = new WeakHashMap<>();
    static final Map<Integer, Item> wrapped = Collections.synchronizedMap(new Hashtable<>());

    static final Semaphore waiting = new Semaphore(0);

    public static void main(String[] args) throws Exception {
        fill();
        loadPlugins();
        new Daemon("café-λ", Keepers::serve);
        for (int i = 0; i < 20; i++) new Daemon("worker-" + i, Keepers::work);
        waiting.acquire(21);
        startVirtualThread();
        System.out.println("ready");
        System.in.read();
    }

    static void fill() {
        for (int i = 0; i < 8000; i++) Pool.shared.openStatements.add(new Statement());
        for (int i = 0; i < 5000; i++) {
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        for (int i = 0; i < 1000; i++) (i < 750 ? many : few).add(new Listener());
        for (int i = 0; i < 1000; i++) sessions.put(i, new Session());
        for (int i = 0; i < 100; i++) {
            for (Collection<Item> items : Arrays.asList(linkedList, blockingQueue, copyOnWrite)) items.add(new Item());
            for (Map<Integer, Item> items : Arrays.asList(treeMap, concurrentMap, skipList, identityMap, weakMap, wrapped)) {
                items.put(i, new Item());
            }
            Collections.addAll(others, new Base(), new Middle(), new Padded(), new Item[i], new Item[i][0]);
        }
    }

    static void loadPlugins() throws Exception {
        byte[] code = new byte[10_000];
        try (InputStream in = Keepers.class.getResourceAsStream("Keepers$Plugin.class")) {
            code = Arrays.copyOf(code, in.read(code));
        }
        for (int i = 0; i < 20; i++) {
            PluginLoader loader = new PluginLoader();
            plugins.put("plugin" + i, loader.instantiate(code));
            Watch.loaders.add(i % 2 == 0 ? new WeakReference<>(loader) : new PhantomReference<>(loader, null));
        }
    }

    static void serve() {
        buffers.set(new Buffer());
        List<Request> backlog = new ArrayList<>();
        for (int i = 0; i < 300; i++) backlog.add(new Request());
        stay();
        others.add(backlog);
    }

    static void work() {
        Job job = new Job();
        stay();
        others.add(job);
    }

    static void park() {
        Parked parked = new Parked();
        stay();
        others.add(parked);
    }

    static void stay() {
        waiting.release();
        new Semaphore(0).acquireUninterruptibly();
    }

    static void startVirtualThread() throws Exception {
        try {
            Runnable body = Keepers::park;
            Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(10);
        } catch (NoSuchMethodException beforeJdk21) {
            // There are none to show.
        }
    }

    static class Daemon extends Thread {
        Daemon(String name, Runnable body) {
            super(body, name);
            setDaemon(true);
            start();
        }
    }
}
