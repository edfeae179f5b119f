import bench.Steady;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

/** Starting and switching virtual threads: `Virtual OPERATION THREADS COUNT`. */
public class Virtual {
    interface Task {
        void run() throws Exception;
    }

    static final LongAdder ENDED = new LongAdder();

    /** Starts that many threads. The latch opens when all have ended. */
    static CountDownLatch start(int threads, Task task) {
        CountDownLatch ended = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++)
            Thread.startVirtualThread(
                    () -> {
                        try {
                            task.run();
                        } catch (Exception e) {
                            throw new IllegalStateException(e);
                        }
                        ENDED.increment();
                        ended.countDown();
                    });
        return ended;
    }

    static Task times(int count, Task task) {
        return () -> {
            for (int i = 0; i < count; i++) task.run();
        };
    }

    static void parkTogether(int threads) throws Exception {
        CountDownLatch parked = new CountDownLatch(threads), gate = new CountDownLatch(1);
        CountDownLatch ended =
                start(
                        threads,
                        () -> {
                            parked.countDown();
                            gate.await();
                        });
        parked.await();
        gate.countDown();
        ended.await();
    }

    static void passMessages(int count) throws Exception {
        BlockingQueue<String> there = new ArrayBlockingQueue<>(1), back = new ArrayBlockingQueue<>(1);
        back.put("message");
        CountDownLatch echoed = start(1, times(count, () -> back.put(there.take())));
        start(1, times(count, () -> there.put(back.take()))).await();
        echoed.await();
    }

    static synchronized void yieldLocked() {
        Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[1]), count = Integer.parseInt(args[2]);
        Task task =
                switch (args[0]) {
                    case "start" -> () -> start(1, times(count, () -> start(threads, () -> {}).await())).await();
                    case "crowd" -> times(count, () -> parkTogether(threads));
                    case "messages" -> () -> passMessages(count);
                    case "yield" -> () -> start(threads, times(count, Thread::yield)).await();
                    case "monitor" -> () -> start(threads, times(count, Virtual::yieldLocked)).await();
                    default -> throw new IllegalArgumentException(args[0]);
                };
        Steady.repeat(
                iteration -> {
                    task.run();
                    return ENDED.sumThenReset();
                });
    }
}
