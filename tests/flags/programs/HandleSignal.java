import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import sun.misc.Signal;

/** Says whether the VM lets Java code handle SIGTERM, or the signal that is named. */
class HandleSignal {
    public static void main(String[] args) throws InterruptedException {
        Signal signal = new Signal(args.length > 0 ? args[0] : "TERM");
        CountDownLatch handled = new CountDownLatch(1);
        try {
            Signal.handle(signal, received -> handled.countDown());
        } catch (IllegalArgumentException e) {
            System.out.println("left alone");
            return;
        }
        Signal.raise(signal);
        System.out.println(handled.await(args.length > 0 ? 1 : 60, TimeUnit.SECONDS) ? "handled" : "dropped");
    }
}
