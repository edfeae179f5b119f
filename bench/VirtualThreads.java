import com.sun.management.OperatingSystemMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;

/**
 * What virtual threads cost, on JDK 21 or later. With no argument, the processor time of starting
 * and switching them; given a number, the memory and minor collections with that many parked.
 */
public class VirtualThreads {
    interface Task {
        void run() throws Exception;
    }

    static volatile Object sink;

    /** Starts that many threads. The latch opens when all have ended. */
    static CountDownLatch start(int count, Task task) {
        CountDownLatch ended = new CountDownLatch(count);
        for (int i = 0; i < count; i++)
            Thread.startVirtualThread(
                    () -> {
                        try {
                            task.run();
                        } catch (Exception e) {
                            throw new IllegalStateException(e);
                        }
                        ended.countDown();
                    });
        return ended;
    }

    static Task times(int count, Task task) {
        return () -> {
            for (int i = 0; i < count; i++) task.run();
        };
    }

    /** Runs the task while that many threads are parked. */
    static void whileParked(int count, Task task) throws Exception {
        CountDownLatch parked = new CountDownLatch(count), gate = new CountDownLatch(1);
        CountDownLatch ended =
                start(
                        count,
                        () -> {
                            parked.countDown();
                            gate.await();
                        });
        parked.await();
        task.run();
        gate.countDown();
        ended.await();
    }

    static void passMessages(int count) throws Exception {
        BlockingQueue<String> there = new ArrayBlockingQueue<>(1), back = new ArrayBlockingQueue<>(1);
        back.put("message");
        CountDownLatch echoed = start(1, times(count / 2, () -> back.put(there.take())));
        start(1, times(count / 2, () -> there.put(back.take()))).await();
        echoed.await();
    }

    static synchronized void yieldLocked() {
        Thread.yield();
    }

    /** Prints the first of seven rounds, and the median of the last five. */
    static void time(String name, int operations, Task task) throws Exception {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long[] nanos = new long[7];
        for (int round = 0; round < nanos.length; round++) {
            long before = system.getProcessCpuTime();
            task.run();
            nanos[round] = (system.getProcessCpuTime() - before) / operations;
        }
        Arrays.sort(nanos, 2, nanos.length);
        System.out.printf("%-28s %5d ns at first, then %5d ns%n", name, nanos[0], nanos[4]);
    }

    static void timeAll() throws Exception {
        Task batch = () -> start(2000, () -> {}).await();
        time("start and end", 1_000_000, () -> start(1, times(500, batch)).await());
        time("park and unpark", 600_000, () -> passMessages(600_000));
        time("yield, 10 threads", 1_000_000, () -> start(10, times(100_000, Thread::yield)).await());
        time("yield in a monitor", 500_000, () -> start(100, times(5000, VirtualThreads::yieldLocked)).await());
        time("yield, 1,000 threads", 1_000_000, () -> start(1000, times(1000, Thread::yield)).await());
        time("yield, 10,000 threads", 1_000_000, () -> start(10_000, times(100, Thread::yield)).await());
        time("100,000 at once", 100_000, () -> whileParked(100_000, () -> {}));
    }

    static void printMemory(String when) throws Exception {
        System.out.print(when + ":");
        for (String line : Files.readAllLines(Path.of("/proc/self/status")))
            if (line.matches("Vm(RSS|HWM|PTE).*")) System.out.print("  " + line.replaceAll("\\s+", " "));
        System.out.println();
    }

    static void printMinorCollections(String when, int count) {
        GarbageCollectorMXBean minor = ManagementFactory.getGarbageCollectorMXBeans().get(0);
        long end = minor.getCollectionCount() + count, before = minor.getCollectionTime();
        while (minor.getCollectionCount() < end) for (int i = 0; i < 1000; i++) sink = new byte[1000];
        double each = (minor.getCollectionTime() - before) / (double) count;
        System.out.printf("%s: %d minor collections of %.2f ms%n", when, count, each);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            timeAll();
            return;
        }
        printMinorCollections("warming", 20);
        printMinorCollections("none parked", 500);
        whileParked(
                Integer.parseInt(args[0]),
                () -> {
                    printMemory("just parked");
                    printMinorCollections("just parked", 20);
                    Thread.sleep(10_000);
                    printMemory("after 10 s");
                    printMinorCollections("after 10 s", 500);
                });
        printMemory("ended");
    }
}
