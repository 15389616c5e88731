import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A buffer is flushed at random sizes. A few events stay in it for a retry that never comes: one class, path and site. */
public class Sawtooth {
    record Event(int number, boolean failed) {}

    static final List<Event> buffer = new ArrayList<>();
    static int flushAt;

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        load.run(40_000, number -> {
            buffer.add(new Event(number, random.nextInt(10) == 0));
            if (number >= flushAt) {
                buffer.removeIf(event -> !(load.leaking && event.failed));
                flushAt = number + (int) (load.seconds * (3_000 + random.nextInt(4_000)));
            }
        });
    }
}
