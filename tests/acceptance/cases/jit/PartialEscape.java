// Objects that escape on some compiled paths keep their fields, identity and locks there, through merges and loops.

import static support.Check.show;

public class PartialEscape {
    static final class Cell {
        int n;
        byte small;
        volatile long wide;
        Cell other;

        Cell(int n) {
            this.n = n;
        }
    }

    static Cell kept;
    static Object keptBox;
    static int held;

    static void inspect(Cell cell) {
        kept = cell;
        if (Thread.holdsLock(cell)) held++;
    }

    static long whileLocked(int i) {
        Cell a = new Cell(i), b = new Cell(-i);
        a.other = b;
        b.other = a;
        a.small = (byte) i;
        b.wide = (long) i << 33;
        synchronized (a) {
            if (i % 16 == 0) {
                inspect(a);
                kept.other.n += 5;
                return a.small + b.n + b.wide + (kept.other.other == a ? 1 : 0);
            }
            return a.small + b.n;
        }
    }

    static int merged(int i) {
        Cell first = new Cell(i);
        Cell second = (i & 1) == 0 ? new Cell(3) : new Cell(4);
        Cell either = (i & 2) == 0 ? first : new Cell(5);
        either.n++;
        return first.n + second.n + (either == first ? 100 : 0);
    }

    static int swappedInLoop(int i) {
        Cell previous = new Cell(0), current = new Cell(i);
        for (int turn = 0; turn < 8; turn++) {
            Cell next = new Cell(previous.n + current.n);
            previous = current;
            current = next;
        }
        if (i % 32 == 0) kept = current;
        return previous.n;
    }

    static int boxed(int i) {
        Integer box = i & 255;
        if (i % 8 == 0) {
            keptBox = box;
            return keptBox == Integer.valueOf(i & 255) ? 1 : 2;
        }
        return box;
    }

    public static void main(String[] args) {
        long[] sums = new long[5];
        for (int i = 0; i < 1_000_000; i++) {
            sums[0] += whileLocked(i);
            sums[1] += merged(i);
            sums[2] += swappedInLoop(i);
            sums[3] += boxed(i);
            sums[4] += kept.n;
        }
        show("sums", sums, held, Thread.holdsLock(kept));
    }
}
