// One activation leaves and re-enters its compiled loop thousands of times, on a small stack.

import static support.Check.show;
import static support.Check.start;

public class LoopReentry {
    static class Broken {
        static int value = Integer.parseInt("not a number");
    }

    static void loop() {
        long sum = 0;
        for (int i = 0; i < 6_000_000; i++) {
            sum += i ^ sum >>> 3;
            if (i % 2048 == 0) {
                try {
                    sum += Broken.value;
                } catch (LinkageError e) {
                    sum++;
                }
            }
        }
        show("sum", sum);
    }

    public static void main(String[] args) throws Throwable {
        start(256 << 10, LoopReentry::loop).join();
    }
}
