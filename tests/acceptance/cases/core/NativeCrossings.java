// Threads go in and out of C as fast as they can, on young objects, while another collects again and again.
// One that came back unseen by the collector would lose an update.
// @flags -Xmn2m

import static support.Check.churn;
import static support.Check.joinAll;
import static support.Check.show;

import java.util.concurrent.atomic.AtomicInteger;

public class NativeCrossings {
    int value;
    NativeCrossings next;

    static native int sum(NativeCrossings first);

    static int lostUpdates() {
        NativeCrossings first = new NativeCrossings();
        first.next = new NativeCrossings();
        int lost = 0;
        for (int i = 0; i < 50; i++) lost += 2 * i - sum(first);
        return lost;
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("NativeCrossings");
        sum(null);
        AtomicInteger working = new AtomicInteger(2), lost = new AtomicInteger();
        joinAll(
                3,
                index -> {
                    if (index == 0) {
                        while (working.get() > 0) churn(1);
                        return;
                    }
                    for (int round = 0; round < 20_000; round++) lost.addAndGet(lostUpdates());
                    working.decrementAndGet();
                });
        show("lost updates", lost);
    }
}
