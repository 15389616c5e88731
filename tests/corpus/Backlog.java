import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;

/** A queue whose consumer is too slow, or a bounded one whose length wanders at random. */
public class Backlog {
    record Job(int number, String payload) {}

    static final Queue<Job> queue = new ArrayDeque<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        load.run(500, number -> {
            for (int i = random.nextInt(200); i > 0 && (load.leaking || queue.size() < 20_000); i--) {
                queue.add(new Job(number, "job " + i));
            }
            for (int i = random.nextInt(load.leaking ? 180 : 200); i > 0; i--) {
                queue.poll();
            }
        });
    }
}
