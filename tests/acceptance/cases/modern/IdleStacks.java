// Threads that once went deep, and then park, do not keep the memory.
// @jdk 21
// @flags -Xmx64m -Xss256k

import static support.Check.check;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

public class IdleStacks {
    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }

    static boolean fallsBelow(long megabytes) throws Exception {
        for (int i = 0; i < 300 && residentMegabytes() >= megabytes; i++) Thread.sleep(100);
        return residentMegabytes() < megabytes;
    }

    public static void main(String[] args) throws Throwable {
        long before = residentMegabytes();
        int count = 200;
        CountDownLatch parked = new CountDownLatch(count), gate = new CountDownLatch(1);
        CountDownLatch intact = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            int id = i;
            Thread.startVirtualThread(
                    () -> {
                        int[] mine = {id};
                        try {
                            overflow(0);
                        } catch (StackOverflowError expected) {
                            parked.countDown();
                        }
                        try {
                            gate.await();
                        } catch (InterruptedException e) {
                            throw new AssertionError(e);
                        }
                        if (mine[0] == id) intact.countDown();
                    });
        }
        parked.await();
        check("the memory goes back", fallsBelow(before + 150));
        gate.countDown();
        intact.await();
    }
}
