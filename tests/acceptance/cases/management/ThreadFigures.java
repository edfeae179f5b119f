// Another thread's stalls, time, allocation and monitors, also when its frames are compiled.

import static support.Check.check;
import static support.Check.show;
import static support.Check.start;
import static support.Check.thrown;
import static support.Check.warm;

import com.sun.management.ThreadMXBean;

import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.util.concurrent.Semaphore;

public class ThreadFigures {
    static final Object GATE = new Object();
    static final Semaphore RELEASE = new Semaphore(0);
    static volatile Object sink;

    static synchronized long outer(Object lock) {
        return inner(lock);
    }

    static long inner(Object lock) {
        synchronized (lock) {
            synchronized (GATE) {
                return 1;
            }
        }
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Throwable {
        ThreadMXBean bean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        show("untimed", bean.getThreadInfo(Thread.currentThread().getId()).getBlockedTime());
        bean.setThreadContentionMonitoringEnabled(true);
        Object lock = new StringBuilder();
        warm(i -> outer(lock));
        long started = bean.getTotalStartedThreadCount();
        Thread worker;
        synchronized (GATE) {
            worker =
                    start(
                            () -> {
                                sink = new byte[4 << 20];
                                outer(lock);
                                RELEASE.acquire();
                            });
            await(worker, Thread.State.BLOCKED);
            while (bean.getThreadInfo(worker.getId()).getBlockedTime() < 2) Thread.sleep(1);
            ThreadInfo info = bean.getThreadInfo(new long[] {worker.getId()}, true, false, 2)[0];
            show("blocked by", info.getLockOwnerName(), info.getStackTrace().length);
            for (MonitorInfo monitor : info.getLockedMonitors())
                show("  holds", monitor.getClassName(), monitor.getLockedStackDepth());
        }
        await(worker, Thread.State.WAITING);
        long id = worker.getId();
        ThreadInfo info = bean.getThreadInfo(id);
        show("parked on", info.getLockInfo().getClassName(), info.getStackTrace().length);
        check("stalls are counted", info.getBlockedCount() >= 1 && info.getWaitedCount() >= 1);
        check("and timed", info.getBlockedTime() >= 2);
        check("allocation", bean.getThreadAllocatedBytes(id) > 4 << 20);
        check("time", bean.getThreadCpuTime(id) >= 0 && bean.getThreadUserTime(id) >= 0);
        check("started", bean.getTotalStartedThreadCount() > started);
        RELEASE.release();
        worker.join();
        while (bean.getThreadInfo(id) != null) Thread.sleep(1);
        show("ended", bean.getThreadCpuTime(id), bean.getThreadAllocatedBytes(id));
        thrown("no such id", () -> bean.getThreadInfo(new long[] {0}, true, true));
    }
}
