/** Keeps H2 or Lucene busy in a small heap, and obeys Remote. Usage: RealWork h2|lucene */
public class RealWork {
    public static void main(String[] args) throws Exception {
        Remote.repeat(args[0], args[0].equals("h2") ? new H2Orders(10_000)::step : new LuceneSearch(3_000)::step);
        Remote.serve();
    }
}
