import java.util.concurrent.locks.LockSupport;

/** One finalizer hangs, so no other finalizable object is ever freed. */
public class Finalizers {
    static class Cursor {
        final byte[] rows = new byte[2000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            while (true) {
                LockSupport.park();
            }
        }
    }

    public static void main(String[] args) {
        while (true) {
            new Cursor();
        }
    }
}
