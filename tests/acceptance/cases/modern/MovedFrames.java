// Warm threads park at many depths, and go on with their values and handlers on whichever stack they get.
// @jdk 21

import static support.Check.show;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

public class MovedFrames {
    static class Step {
        int size() {
            return 1;
        }
    }

    static class LongStep extends Step {
        @Override
        int size() {
            return 2;
        }
    }

    static Step step;
    static volatile boolean isOpen;
    static CountDownLatch parked;

    static long descend(int depth, int id) {
        if (depth == 0) {
            Thread.yield();
            parked.countDown();
            while (!isOpen) LockSupport.park();
            if (id % 3 == 0) throw new IllegalStateException();
            return id;
        }
        int[] mine = {depth, id};
        double half = id / 2.0;
        try {
            return descend(depth - 1, id) * 31 + Arrays.hashCode(mine) + (long) (half * step.size());
        } catch (IllegalStateException e) {
            if (depth % 5 != 0) throw e;
            Thread.yield();
            return mine[0] + mine[1];
        }
    }

    static long depthOf(Thread thread) {
        return Arrays.stream(thread.getStackTrace()).filter(frame -> frame.getMethodName().equals("descend")).count();
    }

    static String round(boolean isLast) throws Exception {
        int count = 600;
        LongAdder sum = new LongAdder();
        List<Thread> threads = new ArrayList<>();
        step = new Step();
        isOpen = false;
        parked = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> sum.add(descend(id % 50 == 0 ? 400 : 5 + id % 40, id))));
        }
        parked.await();
        if (isLast) {
            System.gc();
            // The parked frames were compiled while `size` had no override.
            step = (Step) Class.forName("MovedFrames$LongStep").getDeclaredConstructor().newInstance();
        }
        String depths = threads.subList(48, 53).stream().map(MovedFrames::depthOf).toList().toString();
        isOpen = true;
        threads.forEach(LockSupport::unpark);
        for (Thread thread : threads) thread.join();
        return sum + " " + depths;
    }

    public static void main(String[] args) throws Throwable {
        List<String> results = new ArrayList<>();
        for (int i = 0; i < 100; i++) results.add(round(false));
        show("rounds", results.stream().distinct().toList());
        show("after a collection and a new subclass", round(true));
    }
}
