/**
 * Drives a program of the leak corpus. Each takes the arguments leaking|healthy SECONDS, and differs between the two
 * only by its bug. Requests come at a set pace where the machine allows, and each leaves garbage as a real one would.
 */
final class Load {
    interface Request {
        void serve(int number) throws Exception;
    }

    private static final int GARBAGE_PER_SECOND = 100 << 20;
    static volatile Object sink;

    final boolean leaking;
    final double seconds;

    Load(String[] args) {
        leaking = args[0].equals("leaking");
        seconds = Double.parseDouble(args[1]);
    }

    void run(int perSecond, Request request) throws Exception {
        long due = System.nanoTime();
        for (int number = 0; number < seconds * perSecond; number++) {
            request.serve(number);
            for (int left = GARBAGE_PER_SECOND / perSecond; left > 0; left -= 8192) {
                sink = new byte[Math.min(left, 8192)];
            }
            // A slow machine takes longer over the same requests, and makes up for no more than a moment.
            due = Math.max(due + 1_000_000_000L / perSecond, System.nanoTime() - 200_000_000);
            long early = due - System.nanoTime();
            if (early > 2_000_000) {
                Thread.sleep(early / 1_000_000);
            }
        }
        // Threads that the program has leaked would keep the JVM alive.
        System.exit(0);
    }
}
