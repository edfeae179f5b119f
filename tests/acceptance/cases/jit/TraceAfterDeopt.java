// An inlined method takes a branch that it never has, and there looks at its callers, collects, and
// throws through frames that hold locks and catch.

import static support.Check.frames;
import static support.Check.show;

public class TraceAfterDeopt {
    static final Object LOCK = new Object();

    static long inner(int i, int[] box) {
        if (i < 0) {
            System.gc();
            show("callers", frames(new Throwable()), Thread.holdsLock(LOCK));
            if (i < -1) throw new IllegalStateException("rare " + i);
        }
        return box[0] + i;
    }

    static double middle(int i) {
        int[] box = {i};
        synchronized (LOCK) {
            return 0.5 + inner(i, box) + box[0];
        }
    }

    static double outer(int i) {
        try {
            return middle(i) + 1;
        } catch (IllegalStateException e) {
            show("caught", e.getMessage(), Thread.holdsLock(LOCK));
            return i;
        }
    }

    public static void main(String[] args) {
        for (int rare = -1; rare >= -3; rare--) {
            double sum = 0;
            for (int i = 0; i < 500_000; i++) sum += outer(i);
            show("results", sum, outer(rare));
        }
    }
}
