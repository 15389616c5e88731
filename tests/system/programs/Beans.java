import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;

/** What the JVM itself says, for programs that keep their own count. */
final class Beans {
    private static final GarbageCollectorMXBean[] COLLECTORS = ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(bean -> !bean.getName().equals("G1 Concurrent GC") && !bean.getName().endsWith("Pauses"))
            .toArray(GarbageCollectorMXBean[]::new);
    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Gen, by its definition. Allocates nothing. */
    static long gen() {
        long sum = 0;
        for (GarbageCollectorMXBean bean : COLLECTORS) sum += bean.getCollectionCount();
        return sum;
    }

    /** The bytes that `action` allocates. */
    static long allocatedBy(Runnable action) {
        long id = Thread.currentThread().getId();
        long start = THREADS.getThreadAllocatedBytes(id);
        long before = THREADS.getThreadAllocatedBytes(id);
        action.run();
        return THREADS.getThreadAllocatedBytes(id) - before - (before - start); // Asking may itself allocate.
    }

    /** The full collection of GC.class_histogram, which posts no event on Serial and Parallel of JDK 17 and 21. */
    static void histogram() {
        try {
            ManagementFactory.getPlatformMBeanServer().invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
                    new Object[] {new String[0]}, new String[] {String[].class.getName()});
        } catch (JMException e) {
            throw new IllegalStateException(e);
        }
    }
}
