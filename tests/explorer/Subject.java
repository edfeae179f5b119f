// A program with something in every area, for the explorer's tests to find.

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Subject {
    static final String MARKUP = "<img src=x onerror=alert(1)>";

    static class Order {
        long id = 0x1122334455667788L;
        String customer = MARKUP;
        byte flags = 7;
    }

    static final List<byte[]> hoard = new ArrayList<>();
    static final Order order = new Order();
    static final ByteBuffer buffer = ByteBuffer.allocateDirect(3 << 20);
    static byte[] garbage;

    static void linger(int answer, long wide, CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError("never thrown");
        }
    }

    public static void main(String[] args) throws Exception {
        Thread waiter = new Thread(() -> linger(42, 1L << 40, new CountDownLatch(1)), MARKUP);
        waiter.setDaemon(true);
        waiter.start();
        for (int round = 0; round < 60; round++) {
            hoard.add(new byte[64 << 10]);
            for (int i = 0; i < 1500; i++) garbage = new byte[1024];
            if (round == 30) System.gc();
            Thread.sleep(10);
        }
        System.out.println("ready");
        System.in.read();
    }
}
