import java.util.concurrent.locks.ReentrantLock;

/** Deadlocks two daemons, says so, and ends when its input does. */
public class Stuck {
    public static void main(String[] args) throws Exception {
        ReentrantLock lock = new ReentrantLock();
        Thread second = daemon("second", () -> {
            lock.lock();
            synchronized (Stuck.class) {}
        });
        Thread first = daemon("first", () -> {
            synchronized (Stuck.class) {
                second.start();
                while (second.getState() != Thread.State.BLOCKED || !lock.isLocked()) Thread.yield();
                lock.lock();
            }
        });
        first.start();
        while (!lock.hasQueuedThreads() || first.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println("stuck");
        System.in.read();
    }

    static Thread daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        return thread;
    }
}
