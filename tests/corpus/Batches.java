import java.util.ArrayList;
import java.util.List;

/** A nightly job, sped up: each batch arrives at once, and only the latest two are meant to be kept. */
public class Batches {
    record Reading(long time, double value) {}

    static final List<List<Reading>> batches = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        load.run(1_000, number -> {
            if (number % (int) (load.seconds * 160) == 0) {
                List<Reading> batch = new ArrayList<>();
                for (int i = 0; i < 30_000; i++) {
                    batch.add(new Reading(i, number));
                }
                batches.add(batch);
                if (!load.leaking && batches.size() > 2) {
                    batches.remove(0);
                }
            }
        });
    }
}
