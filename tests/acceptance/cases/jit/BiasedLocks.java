// A lock that one thread has had to itself for long still excludes another, and keeps its hash and its count.

import static support.Check.check;
import static support.Check.show;

import java.util.concurrent.CountDownLatch;

public class BiasedLocks {
    static class Counter {
        long count;

        synchronized void add(int depth) {
            if (depth > 0) add(depth - 1);
            else count++;
        }
    }

    /** Another thread comes while the first is locking as fast as it can. */
    static long intrude(int round) throws Exception {
        Counter counter = new Counter(), bystander = new Counter();
        CountDownLatch settled = new CountDownLatch(1);
        // Threads stay alive, since a new one might take over the record of one that has often lost its bias.
        CountDownLatch done = new CountDownLatch(1);
        Thread owner = new Thread(() -> {
            for (int i = 0; i < 60_000; i++) {
                counter.add(i % 1000 == 0 ? round : i & 1);
                if (i == 20_000) bystander.add(0);
                if (i == 20_001) settled.countDown();
            }
            done.countDown();
            while (true) java.util.concurrent.locks.LockSupport.park();
        });
        owner.setDaemon(true);
        owner.start();
        settled.await();
        Counter hashed = round % 3 == 0 ? counter : bystander;
        int hash = round % 3 == 2 ? 0 : hashed.hashCode();
        for (int i = 0; i < 5000; i++) counter.add(0);
        done.await();
        bystander.add(1);
        if (hash != 0 && hash != hashed.hashCode() || Thread.holdsLock(counter)) throw new AssertionError();
        return counter.count + bystander.count;
    }

    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int round = 0; round < 150; round++) sum += intrude(round);
        show("sum", sum);

        Counter own = new Counter();
        for (int i = 0; i < 5_000_000; i++) own.add(0);
        check("a released lock is not held", !Thread.holdsLock(own));
        try {
            own.notify();
        } catch (IllegalMonitorStateException e) {
            show("notify", e.getClass());
        }
        synchronized (own) {
            own.wait(1);
            check("held after waiting", Thread.holdsLock(own));
        }
    }
}
