// A program for the test of stepping a virtual thread. It compiles on JDK 17 too.

public class Unmounting {
    static void work() {
        String local = new String("kept");
        Thread.yield();
        java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
        System.out.println(local);
    }

    public static void main(String[] args) throws Exception {
        var start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        ((Thread) start.invoke(null, (Runnable) Unmounting::work)).join();
    }
}
