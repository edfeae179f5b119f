// Starts threads until there is no address space for another stack.
//
//   javac -d target/examples examples/EndlessThreads.java
//   (ulimit -v 33554432 && tenure -Xmx32m -Xss512m -cp target/examples EndlessThreads)
//   (ulimit -v 33554432 && tenure -Xmx32m -Xss256m -cp target/examples EndlessThreads)
//
// Watch smaller stacks allow more threads. The heap is nearly empty when the error comes.
//
// The textbook version of this program can freeze a machine. Here `ulimit` gives this one process
// 32 GiB of addresses, which cost no memory until they are touched, and the program stops by itself
// at 500 threads.

import java.util.concurrent.Semaphore;

public class EndlessThreads {
    static final int BOUND = 500;

    public static void main(String[] args) {
        Semaphore exit = new Semaphore(0);
        int started = 0;
        try {
            for (; started < BOUND; started++) new Thread(exit::acquireUninterruptibly).start();
            System.out.println("no limit was reached: run this under ulimit -v");
        } catch (OutOfMemoryError e) {
            System.out.println("started " + started + " threads, then " + e);
        } finally {
            exit.release(started);
        }
    }
}
