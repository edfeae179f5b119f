package litmus;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.J_Result;

public class Litmus {
    @JCStressTest @State
    @Outcome(id = "0, 0", expect = FORBIDDEN) @Outcome(expect = ACCEPTABLE)
    public static class VolatileStoreBuffering {
        volatile int x, y;

        @Actor public void one(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void two(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest @State
    @Outcome(id = "0, 0", expect = FORBIDDEN) @Outcome(expect = ACCEPTABLE)
    public static class FencedStoreBuffering {
        int x, y;

        @Actor public void one(II_Result r) { x = 1; VarHandle.fullFence(); r.r1 = y; }
        @Actor public void two(II_Result r) { y = 1; VarHandle.fullFence(); r.r2 = x; }
    }

    @JCStressTest @State
    @Outcome(id = "1, 0", expect = FORBIDDEN) @Outcome(expect = ACCEPTABLE)
    public static class MessagePassing {
        int data;
        final AtomicInteger ready = new AtomicInteger();

        @Actor public void writer() { data = 1; ready.setRelease(1); }

        @Actor public void reader(II_Result r) {
            r.r2 = data; // Tempts the compiler to use this value again.
            r.r1 = ready.getAcquire();
            r.r2 = data;
        }
    }

    @JCStressTest @State
    @Outcome(id = "1, 0", expect = FORBIDDEN) @Outcome(expect = ACCEPTABLE)
    public static class OpaqueCoherence {
        final AtomicInteger x = new AtomicInteger();

        @Actor public void writer() { x.setOpaque(1); }
        @Actor public void reader(II_Result r) { r.r1 = x.getOpaque(); r.r2 = x.getOpaque(); }
    }

    @JCStressTest @State
    @Outcome(id = {"-1", "7"}, expect = ACCEPTABLE)
    public static class FinalField {
        record Box(int value) {}

        int seven = 7;
        Box box;

        @Actor public void writer() { box = new Box(seven); }
        @Actor public void reader(I_Result r) { Box seen = box; r.r1 = seen == null ? -1 : seen.value; }
    }

    @JCStressTest @State
    @Outcome(id = {"0", "-1"}, expect = ACCEPTABLE)
    public static class WholeLong {
        volatile long x;

        @Actor public void writer() { x = -1; }
        @Actor public void reader(J_Result r) { r.r1 = x; }
    }

    @JCStressTest @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE)
    public static class Increments {
        int locked;
        final AtomicInteger atomic = new AtomicInteger();

        @Actor public void one() { synchronized (this) { locked++; } atomic.incrementAndGet(); }
        @Actor public void two() { atomic.incrementAndGet(); synchronized (this) { locked++; } }
        @Arbiter public void total(II_Result r) { r.r1 = locked; r.r2 = atomic.get(); }
    }

    @JCStressTest @State
    @Outcome(id = "1", expect = ACCEPTABLE)
    public static class HashWhileLocked {
        final Object object = new Object();
        int first, second;

        @Actor public void one() { synchronized (object) { first = object.hashCode(); } }
        @Actor public void two() { second = object.hashCode(); }
        @Arbiter public void agree(I_Result r) { r.r1 = first == second ? 1 : 0; }
    }

    @JCStressTest(Mode.Termination) @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class VolatileSpin {
        volatile boolean done;

        @Actor public void spin() { while (!done) {} }
        @Signal public void end() { done = true; }
    }
}
