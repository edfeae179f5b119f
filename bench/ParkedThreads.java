import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

/** The memory and the minor collections with some number of virtual threads parked, on JDK 21 or later. */
public class ParkedThreads {
    static volatile Object sink;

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
        printMinorCollections("warming", 20);
        printMinorCollections("none parked", 500);
        int count = Integer.parseInt(args[0]);
        CountDownLatch parked = new CountDownLatch(count), gate = new CountDownLatch(1);
        CountDownLatch ended = new CountDownLatch(count);
        for (int i = 0; i < count; i++)
            Thread.startVirtualThread(
                    () -> {
                        parked.countDown();
                        try {
                            gate.await();
                        } catch (InterruptedException e) {
                            throw new IllegalStateException(e);
                        }
                        ended.countDown();
                    });
        parked.await();
        printMemory("just parked");
        printMinorCollections("just parked", 20);
        Thread.sleep(10_000);
        printMemory("after 10 s");
        printMinorCollections("after 10 s", 500);
        gate.countDown();
        ended.await();
        printMemory("ended");
    }
}
