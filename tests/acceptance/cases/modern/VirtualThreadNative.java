// C code that keeps its thread's JNIEnv may use it under any virtual thread, which stays pinned meanwhile.
// @jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=2

import static support.Check.show;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreadNative {
    /** Calls {@link #nap}, and gives its result if the system thread is still the same. */
    static native Thread callBack();

    static native void lock(Object object);

    static native void unlock(Object object);

    static Thread nap() {
        LockSupport.parkNanos(100_000);
        return Thread.currentThread();
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("VirtualThreadNative");
        LongAdder right = new LongAdder();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++)
                executor.execute(
                        () -> {
                            if (callBack() == Thread.currentThread()) right.increment();
                            Thread.yield();
                            if (callBack() == Thread.currentThread()) right.increment();
                        });
        }
        show("callbacks", right);
        Thread.startVirtualThread(
                        () -> {
                            lock(right);
                            nap();
                            show("locked", Thread.holdsLock(right));
                            unlock(right);
                            nap();
                            show("unlocked", Thread.holdsLock(right));
                        })
                .join();
    }
}
