/** Does next to nothing, so that its run time is the JVM's start-up and exit. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello");
    }
}
