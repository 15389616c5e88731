import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/**
 * Allocates objects from tiny to humongous, each size in a method of its own, in random order, and keeps a share.
 * Each round ends in System.gc(), or with -Dnatural in garbage until two collections have come by themselves. At
 * the end it prints "site METHOD CLASS TOTAL LIVE BYTES AVG-AGE GENS GEN".
 * Usage: KnownSites LIVE-MB-PER-SITE ROUNDS ALLOCATED-PER-KEPT [METHOD...]
 */
public class KnownSites {
    static final class Tiny { Object next; }
    static final class Small { Object next; long a, b, c, d, e, f; }

    static Object tiny() { return new Tiny(); }
    static Object small() { return new Small(); }
    static Object kilobytes() { return new long[250]; }
    static Object medium() { return new int[10_000]; }
    static Object large() { return new char[150_000]; }
    static Object humongous() { return new double[300_000]; }

    static Object made;

    static final class Site {
        final String method;
        final Supplier<Object> maker;
        final List<Object> held = new ArrayList<>();
        final long size;
        long total = 2, live, births, lastBirth = -1, gens;
        Object chain;

        Site(String method, Supplier<Object> maker) {
            this.method = method;
            this.maker = maker;
            Runnable make = () -> made = maker.get();
            Beans.allocatedBy(make);
            size = Beans.allocatedBy(make);
        }

        void allocate(int perKept) {
            made = maker.get();
            if (total++ % perKept != 0) return;
            if (made instanceof Tiny) ((Tiny) made).next = chain;
            else if (made instanceof Small) ((Small) made).next = chain;
            else held.add(made);
            chain = made;
            live++;
        }

        /** A few hundred bytes, or one object, on average. */
        void step(Random random, int perKept, long gen) {
            long before = live;
            for (long i = (512 + random.nextInt((int) size)) / size; i > 0; i--) allocate(perKept);
            births += (live - before) * gen;
            if (live > before && gen != lastBirth) {
                lastBirth = gen;
                gens++;
            }
        }
    }

    static final List<Site> sites = new ArrayList<>();

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[1]), perKept = Integer.parseInt(args[2]);
        long steps = (Long.parseLong(args[0]) << 20) * perKept / 512 / rounds;
        List<String> wanted = List.of(args).subList(3, args.length);
        sites.addAll(List.of(new Site("tiny", KnownSites::tiny), new Site("small", KnownSites::small),
                new Site("kilobytes", KnownSites::kilobytes), new Site("medium", KnownSites::medium),
                new Site("large", KnownSites::large), new Site("humongous", KnownSites::humongous)));
        sites.removeIf(site -> !wanted.isEmpty() && !wanted.contains(site.method));
        Site[] all = sites.toArray(new Site[0]);
        Random random = new Random();
        for (int round = 0; round < rounds; round++) {
            for (long step = 0, gen = 0; step < steps; step++) {
                if (step % 64 == 0) gen = Beans.gen();
                for (Site site : all) site.step(random, perKept, gen);
            }
            made = null;
            if (System.getProperty("natural") == null) System.gc();
            else for (long until = Beans.gen() + 2; Beans.gen() < until; ) made = new short[1000];
        }
        long gen = Beans.gen();
        for (Site site : all) {
            System.out.println("site KnownSites." + site.method + " " + site.chain.getClass().getName() + " " + site.total
                    + " " + site.live + " " + site.live * site.size + " " + (gen - (double) site.births / site.live)
                    + " " + site.gens + " " + gen);
        }
    }
}
