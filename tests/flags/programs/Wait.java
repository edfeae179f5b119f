import java.util.concurrent.locks.ReentrantLock;

/** Holds a lock, and says "ready" before each line of input. */
public class Wait {
    static final ReentrantLock LOCK = new ReentrantLock();

    public static void main(String[] arguments) throws Exception {
        LOCK.lock();
        do {
            System.out.println("ready");
        } while (System.in.read() != -1);
    }
}
