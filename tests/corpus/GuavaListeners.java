import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.eventbus.EventBus;
import com.google.common.eventbus.Subscribe;
import java.util.Random;

/** Views register with an event bus and stay there, beside a much larger cache that fills for half of the run. */
public class GuavaListeners {
    record Page(int number, byte[] content) {}

    static final class View {
        final int[] pixels = new int[200];

        @Subscribe
        void repaint(String theme) {
            pixels[0] = theme.length();
        }
    }

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        EventBus bus = new EventBus();
        LoadingCache<Integer, Page> pages = CacheBuilder.newBuilder()
                .maximumSize((long) (load.seconds * 2_500))
                .build(CacheLoader.from(number -> new Page(number, new byte[300])));
        load.run(5_000, number -> {
            Load.sink = pages.get(random.nextInt(1_000_000));
            if (number % 50 == 0) {
                View view = new View();
                bus.register(view);
                if (!load.leaking) {
                    bus.unregister(view);
                }
            }
        });
    }
}
