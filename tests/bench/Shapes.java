import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/** Dumps a heap whose shape is hard on dominator algorithms. Usage: Shapes list|fan|ladder|random NODES FILE */
public class Shapes {
    static class Node { Node next, other; }

    static Node head;
    static Node[] all;

    public static void main(String[] args) throws Exception {
        build(args[0], Integer.parseInt(args[1]));
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[2], true);
    }

    static void build(String shape, int count) {
        Node[] nodes = new Node[count];
        for (int i = 0; i < count; i++) nodes[i] = new Node();
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i + 1 < count && !shape.equals("fan"); i++) {
            nodes[i].next = nodes[i + 1];
            if (shape.equals("ladder")) nodes[i + 1].other = nodes[i];
            if (shape.equals("random")) nodes[i].other = nodes[random.nextInt(count)];
        }
        head = nodes[0];
        all = shape.equals("fan") || shape.equals("ladder") ? nodes : null;
    }
}
