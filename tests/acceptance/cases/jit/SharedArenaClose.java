// A compiled loop that reads a shared segment stops when another thread frees it.
// @jdk 22

import static support.Check.show;
import static support.Check.start;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.CountDownLatch;

public class SharedArenaClose {
    static final int SIZE = 64 << 20;
    static volatile long sink;

    static long sum(MemorySegment segment, long count) {
        long sum = 0;
        for (long i = 0; i < count; i++) sum += segment.get(ValueLayout.JAVA_BYTE, i & (SIZE - 1));
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(SIZE);
            CountDownLatch warm = new CountDownLatch(1);
            Thread reader =
                    start(
                            () -> {
                                for (int i = 0; i < 200; i++) sink = sum(segment, 10_000);
                                warm.countDown();
                                try {
                                    sink = sum(segment, Long.MAX_VALUE);
                                } catch (IllegalStateException e) {
                                    show("stopped", e.getMessage());
                                }
                            });
            warm.await();
            Thread.sleep(100);
            arena.close();
            reader.join();
        }
    }
}
