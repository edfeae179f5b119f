// Two threads that load a class whose superclasses form a circle must both find it, and not deadlock.

import static support.Check.show;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import support.Assembler;

public class CircleInTwoThreads extends ClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final CountDownLatch firstHoldsA = new CountDownLatch(1);
    private final CountDownLatch secondHoldsB = new CountDownLatch(1);

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean isFirst = Thread.currentThread().getName().equals("first");
        if (name.equals("B") && isFirst) {
            firstHoldsA.countDown();
            try {
                secondHoldsB.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
        synchronized (getClassLoadingLock(name)) {
            if (name.equals("B")) secondHoldsB.countDown();
            byte[] bytes = new Assembler("public " + name, name.equals("A") ? "B" : "A").bytes();
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    private Object loadA() throws ClassNotFoundException {
        try {
            return Class.forName("A", false, this);
        } catch (LinkageError e) {
            return e.getClass();
        }
    }

    public static void main(String[] args) throws Exception {
        CircleInTwoThreads loader = new CircleInTwoThreads();
        FutureTask<Object> first = new FutureTask<>(loader::loadA);
        new Thread(first, "first").start();
        loader.firstHoldsA.await();
        show("errors", loader.loadA(), first.get());
    }
}
