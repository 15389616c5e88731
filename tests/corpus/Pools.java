import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Some requests make a thread pool of their own, and do not shut it down. */
public class Pools {
    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        load.run(1_000, number -> {
            if (number % 50 == 0) {
                ExecutorService pool = Executors.newFixedThreadPool(1);
                pool.submit(() -> number).get();
                if (!load.leaking) {
                    pool.shutdown();
                }
            }
        });
    }
}
