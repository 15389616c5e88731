import jakarta.servlet.http.HttpSession;
import java.util.ArrayList;
import java.util.List;

/** Every visitor gets a session. They expire after three seconds, or never. */
public class TomcatSessions {
    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Server server = new Server(request -> {
            HttpSession session = request.getSession();
            session.setMaxInactiveInterval(load.leaking ? -1 : 3);
            session.setAttribute("visited", new ArrayList<>(List.of(request.getRequestURI())));
            return session.getId();
        });
        load.run(400, number -> server.get("/item/" + number));
    }
}
