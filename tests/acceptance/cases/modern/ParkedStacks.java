// What happens to the heap, to code and to classes while threads stay parked, long enough to lose their stacks.
// @jdk 21
// @flags -Djdk.trackAllThreads=false

import static support.Check.check;
import static support.Check.churn;
import static support.Check.gcUntil;
import static support.Check.show;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import support.Check;
import support.Loader;

public class ParkedStacks {
    public static class Shape {
        int sides() {
            return 3;
        }
    }

    public static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    /** Loaded apart. Its frame is all that keeps its loader alive. */
    public static class Guest {
        public static void stay(CountDownLatch gate) throws InterruptedException {
            gate.await();
        }
    }

    static Shape shape = new Shape();
    static volatile CountDownLatch gate = new CountDownLatch(0);

    static long descend(int depth) {
        long[] mine = {depth};
        if (depth > 0) return descend(depth - 1) + mine[0];
        try {
            gate.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return shape.sides();
    }

    static Thread parked(Check.Action action) throws InterruptedException {
        Thread thread = Thread.startVirtualThread(Check.checked(action));
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        return thread;
    }

    static WeakReference<Object> abandon() throws InterruptedException {
        List<WeakReference<Object>> held = new ArrayList<>();
        parked(
                () -> {
                    Object local = new Object();
                    held.add(new WeakReference<>(local));
                    LockSupport.park();
                    show("woke", local);
                });
        return held.get(0);
    }

    static Class<?> guest(List<WeakReference<Object>> loaders) throws Throwable {
        Loader loader = new Loader();
        loaders.add(new WeakReference<>(loader));
        return loader.define(Loader.bytesOf("ParkedStacks$Guest"));
    }

    public static void main(String[] args) throws Throwable {
        Check.warm(i -> descend(i % 4));
        gate = new CountDownLatch(1);
        LongAdder sum = new LongAdder();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            int depth = i;
            threads.add(parked(() -> sum.add(descend(depth))));
        }
        List<WeakReference<Object>> loaders = new ArrayList<>();
        threads.add(parked(() -> guest(loaders).getMethod("stay", CountDownLatch.class).invoke(null, gate)));

        churn(100);
        WeakReference<Object> early = abandon();
        check("an unreachable thread is collected", gcUntil(() -> early.get() == null));
        Thread[] late = {parked(LockSupport::park)};
        WeakReference<Thread> lateReference = new WeakReference<>(late[0]);
        Thread.sleep(4500);
        late[0] = null;
        check("so is one that has lain idle", gcUntil(() -> lateReference.get() == null));
        check("a parked frame keeps its class", loaders.get(0).get() != null);

        shape = (Shape) Class.forName("ParkedStacks$Square").getConstructor().newInstance();
        StackTraceElement[] trace = threads.get(7).getStackTrace();
        show("frames", Arrays.stream(trace).filter(e -> e.getMethodName().equals("descend")).count());
        churn(50);
        gate.countDown();
        for (Thread thread : threads) thread.join();
        show("sum", sum);
        threads.clear();
        check("and then lets go", gcUntil(() -> loaders.get(0).get() == null));
    }
}
