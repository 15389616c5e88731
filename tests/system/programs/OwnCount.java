import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.IntFunction;

/**
 * Allocates objects of known lifetimes, calls System.gc() after each round, and prints its own count of each class:
 * "count GEN CLASS TOTAL NEW LIVE BYTES AVG-AGE GENS". It must be given a young generation that one round cannot fill.
 * Usage: OwnCount ROUNDS [ROUND-THAT-ENDS-IN-A-HISTOGRAM-INSTEAD]
 */
public class OwnCount {
    static class Startup { int a; }
    static final class Leaked extends Startup { long b; Object c; }
    static final class Queued { byte a; }
    static final class Cached { long a, b, c; }
    static final class Garbage { Object a, b; }
    static final class Dropped { short a; }
    static final class Single {}
    static final class Weakly { int a; }
    static final class Softly { int a; }
    static final class Cell {}
    static final class Wide {}
    static final class ManyLeaked { int a; }
    static final class ManyQueued { long a; }

    static volatile Object made;

    /** The instances of one class that the program holds, with their births and sizes. */
    static final class Tally {
        final Class<?> type;
        final Object[] held;
        final long[] births, sizes;
        final Runnable make;
        long total, reported, added, lastSize = -1;
        int slot;

        Tally(Class<?> type, int slots, IntFunction<Object> maker) {
            this.type = type;
            make = () -> made = maker.apply(slot);
            held = new Object[slots];
            births = new long[slots];
            sizes = new long[slots];
        }

        void put(int index) {
            slot = index;
            births[index] = Beans.gen();
            // A call that makes the compiler run allocates for that too, so a size counts once it is seen twice.
            do {
                sizes[index] = lastSize;
                lastSize = Beans.allocatedBy(make);
                total++;
            } while (lastSize != sizes[index]);
            held[index] = made;
            made = null;
        }

        /** Fills the next slots, and overwrites the oldest once all are taken. */
        void add(int count) {
            for (int i = 0; i < count; i++) put((int) (added++ % held.length));
        }

        void clear() {
            Arrays.fill(held, null);
        }

        void report(long gen) {
            long live = 0, bytes = 0, ages = 0;
            BitSet seen = new BitSet();
            for (int i = 0; i < held.length; i++) {
                if (held[i] == null) continue;
                live++;
                bytes += sizes[i];
                ages += gen - births[i];
                seen.set((int) births[i]);
            }
            System.out.println("count " + gen + " " + type.getName() + " " + total + " " + (total - reported)
                    + " " + live + " " + bytes + " " + (double) ages / Math.max(live, 1) + " " + seen.cardinality());
            reported = total;
        }
    }

    static final List<Tally> tallies = new ArrayList<>();
    static final List<Object> references = new ArrayList<>();
    /** Its nodes are the JDK's, so only another oracle can count them. */
    static final ConcurrentSkipListMap<Integer, Object> uncounted = new ConcurrentSkipListMap<>();

    static Tally tally(Class<?> type, int slots, IntFunction<Object> maker) {
        Tally tally = new Tally(type, slots, maker);
        tallies.add(tally);
        return tally;
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]), histogramRound = args.length > 1 ? Integer.parseInt(args[1]) : -1;
        Tally startup = tally(Startup.class, 100, i -> new Startup());
        Tally leaked = tally(Leaked.class, 30 * rounds, i -> new Leaked());
        Tally queued = tally(Queued.class, 130, i -> new Queued());
        Tally cached = tally(Cached.class, 300, i -> new Cached());
        Tally garbage = tally(Garbage.class, 10, i -> new Garbage());
        Tally dropped = tally(Dropped.class, 200, i -> new Dropped());
        Tally single = tally(Single.class, 1, i -> new Single());
        Tally weakly = tally(Weakly.class, 20, i -> new Weakly());
        Tally softly = tally(Softly.class, 20 * rounds, i -> new Softly());
        Tally rows = tally(Cell[].class, 50, i -> new Cell[i]);
        Tally grids = tally(Cell[][].class, 7, i -> new Cell[i][]);
        Tally wide = tally(Wide[].class, 2, i -> new Wide[700_000 + i]);
        Tally manyLeaked = tally(ManyLeaked.class, 8_000 * rounds, i -> new ManyLeaked());
        Tally manyQueued = tally(ManyQueued.class, 25_000, i -> new ManyQueued());

        Random random = new Random(1);
        startup.add(100);
        cached.add(300);
        for (int round = 0; round < rounds; round++) {
            leaked.add(30);
            queued.add(50);
            for (int i = 0; i < 60; i++) cached.put(random.nextInt(300));
            garbage.add(5_000);
            garbage.clear();
            dropped.add(200);
            single.add(round % 3 == 0 ? 1 : 0);
            weakly.add(20);
            Arrays.stream(weakly.held).forEach(object -> references.add(new WeakReference<>(object)));
            weakly.clear();
            softly.add(20);
            rows.add(20);
            grids.add(3);
            wide.add(round % 2);
            manyLeaked.add(8_000);
            manyQueued.add(10_000);
            for (int i = 0; i < 40; i++) uncounted.put(round * 40 + i, Boolean.TRUE);

            SoftReference<Object[]> soft = new SoftReference<>(softly.held.clone());
            softly.clear();
            if (round == histogramRound) Beans.histogram();
            else System.gc();
            Arrays.fill(dropped.held, Boolean.TRUE); // Gone at once, but still in this round's count.

            // Shenandoah clears soft references at every System.gc().
            if (soft.get() != null) System.arraycopy(soft.get(), 0, softly.held, 0, softly.held.length);
            long gen = Beans.gen();
            for (Tally tally : tallies) tally.report(gen);
        }
    }
}
