// Thread.stop, suspend and resume work on JDK 17. Later releases refuse them, or no longer have them.

import static support.Check.check;
import static support.Check.show;
import static support.Check.thrown;

import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import support.Check.Action;

public class StopAndSuspend {
    private static final Object LOCK = new Object();
    private static volatile long steps;

    static void control(Thread thread, String verb) throws Exception {
        Thread.class.getMethod(verb).invoke(thread);
    }

    static void step() {
        steps++;
    }

    static Thread repeating(String label, Action action) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            try {
                synchronized (LOCK) {
                    started.countDown();
                    while (true) action.run();
                }
            } catch (Throwable e) {
                show(label, e.getClass(), Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        started.await();
        Thread.sleep(100);
        return thread;
    }

    static void stop(Thread thread) throws Exception {
        control(thread, "stop");
        thread.join();
    }

    static boolean isSuspended(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).isSuspended();
    }

    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() > 17) {
            thrown("stop", () -> control(new Thread(), "stop"));
            return;
        }
        stop(repeating("sleeping", () -> Thread.sleep(1_000_000)));
        stop(repeating("waiting", LOCK::wait));
        stop(repeating("parked", LockSupport::park));

        Thread busy = repeating("busy", StopAndSuspend::step);
        control(busy, "suspend");
        long before = steps;
        System.gc();
        Thread.sleep(100);
        check("a suspended thread stands still", steps == before && isSuspended(busy));
        control(busy, "resume");
        while (steps == before) Thread.yield();
        check("a resumed thread is not suspended", !isSuspended(busy));
        control(busy, "suspend");
        stop(busy);
    }
}
