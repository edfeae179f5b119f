// Overflows the stack three times, with a lock held in every frame.
//
//   javac -d target/examples examples/EndlessRecursion.java
//   tenure -Xint -Xss512k -cp target/examples EndlessRecursion
//   tenure -Xint -Xss2m -XX:MaxJavaStackTraceDepth=10 -cp target/examples EndlessRecursion
//
// Watch the depth grow with -Xss. The stack trace is cut short, and the lock is free afterwards.
// Without -Xint the depth changes from round to round, because compiled frames are smaller.

public class EndlessRecursion {
    static int depth;

    static synchronized void descend() {
        depth++;
        descend();
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            depth = 0;
            try {
                descend();
            } catch (StackOverflowError e) {
                System.out.printf(
                        "depth %d: %s, %d frames in its trace, lock held: %b%n",
                        depth, e, e.getStackTrace().length, Thread.holdsLock(EndlessRecursion.class));
            }
        }
    }
}
