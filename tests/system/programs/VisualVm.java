import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/**
 * Reads a dump with VisualVM's heap library, as an oracle and as a peer in benchmarks.
 * Usage: java -cp /usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar VisualVm.java DUMP [N]
 *
 * Prints tab-separated lines:
 *   class NAME COUNT BYTES        for each class that has instances (a name repeats across loaders)
 *   object 0xID NAME RETAINED     for the N biggest objects
 *   seconds histogram|retained S  from the start of reading
 *
 * The library keeps an index in DUMP.hwcache. Remove that between timings.
 */
public class VisualVm {
    public static void main(String[] args) throws Exception {
        long start = System.nanoTime();
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        StringBuilder out = new StringBuilder();
        for (JavaClass type : heap.getAllClasses()) {
            if (type.getInstancesCount() > 0) {
                line(out, "class", type.getName(), type.getInstancesCount(), type.getAllInstancesSize());
            }
        }
        line(out, "seconds", "histogram", (System.nanoTime() - start) / 1e9);
        if (args.length > 1) {
            for (Instance object : heap.getBiggestObjectsByRetainedSize(Integer.parseInt(args[1]))) {
                String id = "0x" + Long.toHexString(object.getInstanceId());
                line(out, "object", id, object.getJavaClass().getName(), object.getRetainedSize());
            }
            line(out, "seconds", "retained", (System.nanoTime() - start) / 1e9);
        }
        System.out.write(out.toString().getBytes("UTF-8"));
        System.out.flush();
    }

    static void line(StringBuilder out, String kind, Object... cells) {
        out.append(kind);
        for (Object cell : cells) out.append('\t').append(cell);
        out.append('\n');
    }
}
