// JDK 21 pins a thread that holds a monitor, and reports the frame that holds it. Later releases do neither.
// @jdk 21
// @flags -Djdk.tracePinnedThreads=short
// @drop ^(Virtual)?Thread\[.*

import java.util.concurrent.locks.LockSupport;
import support.Check;

public class VirtualThreadPinReport {
    static synchronized long hold(long nanos) {
        LockSupport.parkNanos(nanos);
        return nanos;
    }

    public static void main(String[] args) throws Throwable {
        Check.warm(i -> hold(0));
        Thread.startVirtualThread(() -> hold(1_000_000)).join();
        Thread.startVirtualThread(() -> LockSupport.parkNanos(1_000_000)).join();
        System.out.println("done");
    }
}
