import java.nio.file.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * What a dump costs the application besides Service's figures.
 * Usage: Stalls threads COUNT FRAMES ACTION...   runs Service's actions beside parked threads with deep stacks
 *        Stalls busy ACCOUNTS DUMPS              dumps while a thread serves requests, and prints its rates
 */
public class Stalls {
    static volatile long served;
    static volatile Object sink;

    static void descend(int depth, CountDownLatch arrived) {
        int[] local = new int[2];
        if (depth > 1) {
            descend(depth - 1, arrived);
        } else {
            arrived.countDown();
            while (true) LockSupport.park();
        }
        sink = local;
    }

    static void start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }

    static void threads(String[] args) throws Exception {
        CountDownLatch arrived = new CountDownLatch(Integer.parseInt(args[1]));
        for (long i = arrived.getCount(); i > 0; i--) start(() -> descend(Integer.parseInt(args[2]), arrived));
        arrived.await();
        String[] rest = java.util.Arrays.copyOfRange(args, 1, args.length);
        rest[0] = "1000";
        rest[1] = "0";
        Service.main(rest);
    }

    static void measure(String name, Runnable during) {
        long before = served, start = System.nanoTime();
        during.run();
        System.out.println(name + " requests " + (served - before) + " ns " + (System.nanoTime() - start));
    }

    static void busy(int accounts, int dumps) throws Exception {
        for (long id = 0; id < accounts; id++) Service.cache.put(id, new Service.Account(id));
        start(() -> {
            for (; ; served += 50_000) Service.serve(accounts, 50_000);
        });
        Thread.sleep(6_000);
        for (int i = 0; i < dumps; i++) {
            measure("before", () -> LockSupport.parkNanos(2_000_000_000L));
            measure("during", () -> Service.DumpHeap("busy.hprof"));
            measure("after", () -> LockSupport.parkNanos(1_000_000_000L));
            Files.delete(Path.of("busy.hprof"));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("threads")) threads(args);
        else busy(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
    }
}
