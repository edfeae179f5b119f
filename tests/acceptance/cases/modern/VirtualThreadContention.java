// Virtual, pinned and platform threads share monitors: none is lost, and none gets in out of turn.
// @jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=3

import static support.Check.show;

import java.util.ArrayList;
import java.util.List;
import support.Check;

public class VirtualThreadContention {
    static final Object LOCK = new Object();
    static int counter, turn;

    static Thread start(int index, Check.Action action) {
        Runnable body = Check.checked(action);
        // The VM calls the walker's function, so the thread cannot unmount inside it.
        Runnable pinned =
                () ->
                        StackWalker.getInstance()
                                .walk(
                                        frames -> {
                                            body.run();
                                            return null;
                                        });
        return index == 0
                ? Thread.ofPlatform().start(body)
                : Thread.startVirtualThread(index == 1 ? pinned : body);
    }

    static void runAll(int count, Check.Indexed body) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            threads.add(start(index, () -> body.run(index)));
        }
        for (Thread thread : threads) thread.join();
    }

    static synchronized void increment(int round) {
        int seen = counter;
        if (round % 16 == 0) Thread.yield();
        counter = seen + 1;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Throwable {
        runAll(
                40,
                index -> {
                    for (int round = 0; round < 1000; round++) increment(round);
                });
        show("increments", counter);

        runAll(
                8,
                index -> {
                    for (int round = 0; round < 200; round++) {
                        synchronized (LOCK) {
                            synchronized (LOCK) {
                                while (turn % 8 != index) LOCK.wait(index % 2);
                            }
                            turn++;
                            LOCK.notifyAll();
                        }
                    }
                });
        show("turns", turn);

        Thread waiter =
                start(
                        2,
                        () -> {
                            synchronized (LOCK) {
                                LOCK.wait(5);
                                Check.thrown("interrupted", LOCK::wait);
                                show("then", Thread.holdsLock(LOCK), Thread.interrupted());
                                turn = 0;
                                while (turn == 0) LOCK.wait();
                            }
                        });
        await(waiter, Thread.State.WAITING);
        synchronized (LOCK) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
        }
        await(waiter, Thread.State.WAITING);
        synchronized (LOCK) {
            turn = 1;
            LOCK.notify();
            await(waiter, Thread.State.BLOCKED);
        }
        waiter.join();
    }
}
