import java.util.SplittableRandom;

/**
 * A queue and a randomly replaced cache among short-lived scrap, under natural collections. After each collection it
 * notes its own count, and at the end prints it: "count GEN CLASS TOTAL LIVE MEAN-BIRTH". It ends with a request for
 * a summary and a System.gc(), and prints "gen GEN".
 *
 * Usage: Aging COLLECTIONS [squeeze|humongous|exit]
 *   squeeze    fills the heap now and then, so that evacuation and promotion fail
 *   humongous  also allocates float arrays of several regions, and keeps a few
 *   exit       calls System.exit right after the last natural collection
 */
public class Aging {
    static final class Queued { final long birth; Queued(long birth) { this.birth = birth; } }
    static final class Cached { final long birth; Cached(long birth) { this.birth = birth; } }
    static final class Scrap { long a, b, c, d, e, f; }
    static final class Ballast { Ballast next; final long[] weight = new long[100]; }

    static final int SIZE = 100_000;
    static final String[] NAMES = {"Aging$Queued", "Aging$Cached", "Aging$Scrap", "[F"};
    static final Queued[] queue = new Queued[SIZE];
    static final Cached[] cache = new Cached[SIZE];
    static final float[][] arrays = new float[3][];
    static final SplittableRandom random = new SplittableRandom(1);
    static final long[] total = new long[4], live = new long[4], births = new long[4];
    static long[] notes;
    static int noted;
    static Object sink;

    static native int ReportHeapSummary();

    static void enqueue(long gen) {
        int slot = (int) (total[0]++ % SIZE);
        Queued fresh = new Queued(gen);
        if (queue[slot] == null) live[0]++;
        else births[0] -= queue[slot].birth;
        births[0] += gen;
        queue[slot] = fresh;
    }

    static void replace(int slot, long gen) {
        Cached fresh = new Cached(gen);
        if (cache[slot] == null) live[1]++;
        else births[1] -= cache[slot].birth;
        births[1] += gen;
        total[1]++;
        cache[slot] = fresh;
    }

    static void step(long gen) {
        for (int i = 0; i < 8; i++) {
            enqueue(gen);
            if (i % 2 == 0) replace(random.nextInt(SIZE), gen);
            for (int j = 0; j < 16; j++) sink = new Scrap();
            total[2] += 16;
        }
        sink = null;
    }

    static void allocateArray() {
        float[] array = new float[600_000];
        if (total[3]++ % 8 == 0) {
            arrays[(int) (total[3] / 8 % arrays.length)] = array;
            live[3] = Math.min(live[3] + 1, arrays.length);
        }
    }

    static void squeeze() {
        Ballast chain = null;
        try {
            while (true) {
                Ballast link = new Ballast();
                link.next = chain;
                chain = link;
            }
        } catch (OutOfMemoryError expected) {
            // The heap has been full, which was the point.
        }
    }

    static void note(long gen) {
        notes[noted++] = gen;
        for (int i = 0; i < NAMES.length; i++) {
            notes[noted++] = total[i];
            notes[noted++] = live[i];
            notes[noted++] = births[i];
        }
    }

    public static void main(String[] args) {
        int collections = Integer.parseInt(args[0]);
        String mode = args.length > 1 ? args[1] : "";
        notes = new long[(collections + 3) * (1 + 3 * NAMES.length)];
        for (int i = 0; i < SIZE; i++) {
            enqueue(Beans.gen());
            replace(i, Beans.gen());
        }
        long gen = Beans.gen();
        for (long steps = 1, seen = 0; seen < collections; steps++) {
            step(gen);
            if (steps % 500 == 0 && mode.equals("humongous")) allocateArray();
            if (Beans.gen() == gen) continue;
            if (++seen % 20 == 10 && mode.equals("squeeze")) squeeze();
            note(gen = Beans.gen());
        }
        if (mode.equals("exit")) {
            System.out.print("gen ");
            System.out.println(Beans.gen());
            System.exit(0);
        }
        try {
            if (ReportHeapSummary() != 0) throw new IllegalStateException("ReportHeapSummary failed");
        } catch (UnsatisfiedLinkError withoutTheAgent) {
            System.out.println("no summary");
        }
        System.gc();
        note(Beans.gen());
        for (int at = 0; at < noted; ) {
            gen = notes[at++];
            for (String name : NAMES) {
                long total = notes[at++], live = notes[at++], births = notes[at++];
                System.out.printf("count %d %s %d %d %s%n", gen, name, total, live, (double) births / Math.max(live, 1));
            }
        }
        System.out.println("gen " + Beans.gen());
    }
}
