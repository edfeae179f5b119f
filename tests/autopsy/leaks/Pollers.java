import java.util.concurrent.locks.LockSupport;

/** Each connection starts a thread that nothing stops. */
public class Pollers {
    static class Heartbeat implements Runnable {
        public void run() {
            while (true) {
                LockSupport.park();
            }
        }
    }

    public static void main(String[] args) {
        // The bound spares the machine if the process has no limit.
        for (int i = 0; i < 2000; i++) {
            Thread thread = new Thread(null, new Heartbeat(), "connection-" + i, 4 << 20);
            thread.setDaemon(true);
            thread.start();
        }
    }
}
