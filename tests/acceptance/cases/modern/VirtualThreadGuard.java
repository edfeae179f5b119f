// C code that runs off the end of a virtual thread's stack meets a guard, and not another thread's frames.
// @jdk 21

import static support.Check.show;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

public class VirtualThreadGuard {
    /** How many bytes below the caller the kernel can read without a gap. */
    static native long roomBelow();

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("VirtualThreadGuard");
        int count = 40;
        CountDownLatch started = new CountDownLatch(count), ended = new CountDownLatch(count);
        AtomicInteger guarded = new AtomicInteger();
        for (int i = 0; i < count; i++)
            Thread.startVirtualThread(
                    () -> {
                        started.countDown();
                        try {
                            started.await();
                        } catch (InterruptedException e) {
                            throw new AssertionError(e);
                        }
                        if (roomBelow() < 6 << 20) guarded.incrementAndGet();
                        ended.countDown();
                    });
        ended.await();
        show("guarded", guarded);
    }
}
