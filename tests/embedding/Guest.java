/** The Java half of host.c. */
public class Guest {
    static native int twice(int value);

    /** Hot enough to be compiled, and allocates enough to be collected. */
    static long work() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += new byte[500 + i % 7].length + twice(i);
        }
        return sum;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    static void describe() {
        Thread thread = Thread.currentThread();
        System.out.println(thread.getName() + " in " + thread.getThreadGroup().getName() + ", greeting "
                + System.getProperty("greeting") + ", launcher " + System.getProperty("sun.java.launcher"));
    }

    static void report() {
        System.err.println(System.getProperty("java.vm.name") + " in " + System.getProperty("java.home"));
    }

    /** Leaves work that DestroyJavaVM must wait for, and a daemon that it must stop. */
    static void leaveThreads() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
        new Thread(() -> {
            try {
                Thread.sleep(200);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("last thread");
        }).start();
        Thread daemon = new Thread(() -> {
            while (true) {
                twice(1);
            }
        });
        daemon.setDaemon(true);
        daemon.start();
    }

    static void exit() {
        System.exit(7);
    }
}
