import java.util.concurrent.locks.LockSupport;

/**
 * Allocates nothing but garbage, at a steady rate, of the kinds that a weak reference to a sample could hold on to.
 * Prints "collections N".
 * Usage: ShortLived small|arrays|trees|chain MB-PER-SECOND MB
 *   arrays  of 4 MB, each of which is sampled
 *   trees   of 1 MB, in which each node leads to all the others
 *   chain   in which each link leads to all later ones
 */
public class ShortLived {
    static final class Node {
        Node parent, next;
        final byte[] payload = new byte[200];
    }

    static final int NODES_PER_MB = 4300;
    static Object sink;
    static Node last = new Node();

    static void fourMegabytes(String kind) {
        if (kind.equals("arrays")) {
            sink = new byte[4 << 20];
            return;
        }
        Node root = null;
        for (int i = 0; i < 4 * NODES_PER_MB; i++) {
            Node node = new Node();
            sink = node;
            if (kind.equals("chain")) last = last.next = node;
            if (!kind.equals("trees")) continue;
            if (i % NODES_PER_MB == 0) root = last = node;
            else last = last.next = node;
            node.parent = root;
        }
    }

    public static void main(String[] args) {
        long nanosPerStep = args[1].equals("0") ? 0 : 4_000_000_000L / Long.parseLong(args[1]);
        for (int done = 0; done < Integer.parseInt(args[2]); done += 4) {
            long due = System.nanoTime() + nanosPerStep;
            fourMegabytes(args[0]);
            LockSupport.parkNanos(due - System.nanoTime());
        }
        System.out.println("collections " + Beans.gen());
    }
}
