import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** A plug-in is reloaded a few times a second, and each version leaves a hook behind. The leak is a few dozen objects. */
public class Loaders {
    public static final class Plugin implements Runnable {
        @Override
        public void run() {}
    }

    static final class Sandbox extends ClassLoader {
        Class<?> definePlugin() throws IOException {
            try (InputStream code = Loaders.class.getResourceAsStream("Loaders$Plugin.class")) {
                byte[] bytes = code.readAllBytes();
                return defineClass("Loaders$Plugin", bytes, 0, bytes.length);
            }
        }
    }

    static final List<Object> hooks = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        load.run(1_000, number -> {
            if (number % (int) (load.seconds * 20) == 0) {
                if (!load.leaking) {
                    hooks.clear();
                }
                hooks.add(new Sandbox().definePlugin().getConstructor().newInstance());
            }
        });
    }
}
