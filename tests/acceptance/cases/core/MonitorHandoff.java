// A lock keeps its meaning and its object's hash while it inflates, deflates and moves.

import static support.Check.check;
import static support.Check.joinAll;
import static support.Check.show;
import static support.Check.start;

public class MonitorHandoff {
    static int turn, entries;

    static int nested(Object lock, int depth) {
        synchronized (lock) {
            return depth == 0 ? System.identityHashCode(lock) : nested(lock, depth - 1);
        }
    }

    public static void main(String[] args) throws Throwable {
        Object deep = new Object();
        int hash = nested(deep, 200);
        System.gc();
        check("hash after deep locking", hash == deep.hashCode() && !Thread.holdsLock(deep));

        Object ring = new Object();
        int ringHash = ring.hashCode();
        joinAll(
                4,
                me -> {
                    for (int round = 0; round < 500; round++) {
                        synchronized (ring) {
                            while (turn % 4 != me) ring.wait();
                            turn++;
                            ring.notifyAll();
                        }
                        if (me == 0 && round % 100 == 0) System.gc();
                    }
                });
        show("turns", turn, ringHash == ring.hashCode());

        Object gate = new Object();
        Thread rival;
        synchronized (gate) {
            rival =
                    start(
                            () -> {
                                synchronized (gate) {
                                    entries++;
                                }
                            });
            while (rival.getState() != Thread.State.BLOCKED) Thread.onSpinWait();
            for (int i = 0; i < 2_000; i++) {
                Thread.currentThread().interrupt();
                try {
                    gate.wait();
                } catch (InterruptedException e) {
                    turn++;
                }
            }
            show("an interrupted wait keeps the lock", entries, turn);
        }
        rival.join();

        Object[] locks = new Object[64];
        int[] counts = new int[locks.length];
        java.util.Arrays.setAll(locks, i -> new Object());
        joinAll(
                4,
                me -> {
                    for (int i = 0; i < 100_000; i++) {
                        int which = i / 7 % locks.length;
                        synchronized (locks[which]) {
                            counts[which]++;
                        }
                        if (me == 1 && i % 9_973 == 0) locks[which].hashCode();
                        if (me == 0 && i % 25_000 == 0) System.gc();
                    }
                });
        show("counted", java.util.Arrays.stream(counts).sum());
    }
}
