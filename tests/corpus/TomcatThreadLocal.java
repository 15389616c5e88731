import java.util.ArrayList;
import java.util.List;

/** Each request adds to a thread-local trail, which outlives it in Tomcat's pool unless it is removed. */
public class TomcatThreadLocal {
    record Crumb(String path, String agent, long time) {}

    static final ThreadLocal<List<Crumb>> trail = ThreadLocal.withInitial(ArrayList::new);

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Server server = new Server(request -> {
            trail.get().add(new Crumb(request.getRequestURI(), request.getHeader("User-Agent"), System.nanoTime()));
            if (!load.leaking) {
                trail.remove();
            }
            return "done";
        });
        load.run(400, number -> server.get("/item/" + number));
    }
}
