import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Work is submitted to an unbounded queue faster than it is done. */
public class Backlog {
    record Upload(byte[] body) implements Runnable {
        public void run() {
            LockSupport.parkNanos(1_000_000_000);
        }
    }

    public static void main(String[] args) {
        Executor uploads = Executors.newFixedThreadPool(2, work -> {
            Thread thread = new Thread(work);
            thread.setDaemon(true);
            return thread;
        });
        while (true) {
            uploads.execute(new Upload(new byte[500]));
        }
    }
}
