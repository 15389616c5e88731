import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.session.StandardManager;
import org.apache.catalina.startup.Tomcat;

/** Tomcat with one servlet, on a free port of the loopback interface, and a client for it. */
final class Server {
    private final Tomcat tomcat = new Tomcat();

    Server(Function<HttpServletRequest, String> page) throws IOException, LifecycleException {
        tomcat.setBaseDir(Files.createTempDirectory(Path.of("."), "tomcat").toAbsolutePath().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getEngine().setBackgroundProcessorDelay(1);
        Context context = tomcat.addContext("", null);
        StandardManager sessions = new StandardManager();
        sessions.setProcessExpiresFrequency(1);
        sessions.setPathname("");
        context.setManager(sessions);
        Tomcat.addServlet(context, "page", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.getWriter().print(page.apply(request));
            }
        });
        context.addServletMappingDecoded("/*", "page");
        tomcat.start();
    }

    void get(String path) throws IOException {
        URI uri = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + path);
        try (InputStream reply = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            Load.sink = reply.readAllBytes();
        }
    }
}
