import bench.Steady;

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** One operation on a run-time data area, at a given size: `Areas OPERATION SIZE`. */
public class Areas {
    record Cell(long value, Cell next) {}

    /** The class that is defined again and again. */
    public static class Guest implements Runnable {
        static int runs;

        @Override
        public void run() {
            runs++;
        }
    }

    static final class GuestLoader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    interface Task {
        long run() throws Exception;
    }

    static long allocate(int count) {
        Cell[] recent = new Cell[1024];
        for (int i = 0; i < count; i++) recent[i & 1023] = new Cell(i, null);
        return recent[5].value();
    }

    /** Interns `count` strings, of which half are new and half were interned just before. */
    static long intern(int count, String prefix) {
        String[] kept = new String[count / 2];
        long same = 0;
        for (int i = 0; i < kept.length; i++) kept[i] = (prefix + i).intern();
        for (int i = 0; i < kept.length; i++) same += (prefix + i).intern() == kept[i] ? 1 : 0;
        return same;
    }

    static long defineAndUnload(int count, byte[] guest) throws Exception {
        long length = 0;
        for (int i = 0; i < count; i++) {
            Class<?> type = new GuestLoader().define(guest);
            length += Class.forName(type.getName(), true, type.getClassLoader()).getName().length();
        }
        System.gc();
        return length;
    }

    static long startThreads(int count) throws Exception {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += onThreads(0, () -> 1);
        return sum;
    }

    static long directBuffers(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += ByteBuffer.allocateDirect(1024).putInt(8, i).getInt(8);
        return sum;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    static long overflow() {
        long caught = 0;
        for (int i = 0; i < 20; i++) {
            try {
                recurse(0);
            } catch (StackOverflowError e) {
                caught++;
            }
        }
        return caught;
    }

    static long traceAt(int depth) {
        if (depth > 0) return traceAt(depth - 1) + 1;
        long frames = 0;
        for (int i = 0; i < 200; i++) frames += new Throwable().getStackTrace().length;
        return frames;
    }

    static long readPools(int count) {
        List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans();
        long read = 0;
        for (int i = 0; i < count; i++) read += pools.get(i % pools.size()).getUsage().getUsed() >= 0 ? 1 : 0;
        return read;
    }

    /** Runs each task on a thread of its own, and adds up the results. */
    static long onThreads(long stackBytes, Task... tasks) throws InterruptedException {
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[tasks.length];
        for (int i = 0; i < tasks.length; i++) {
            Task task = tasks[i];
            Runnable body =
                    () -> {
                        try {
                            sum.addAndGet(task.run());
                        } catch (Exception e) {
                            throw new IllegalStateException(e);
                        }
                    };
            threads[i] = new Thread(null, body, "task", stackBytes);
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        return sum.get();
    }

    public static void main(String[] args) throws Exception {
        int size = Integer.parseInt(args[1]);
        byte[] guest;
        try (InputStream in = Areas.class.getResourceAsStream("Areas$Guest.class")) {
            guest = in.readAllBytes();
        }
        Steady.repeat(
                round ->
                        switch (args[0]) {
                            case "allocate" -> allocate(size);
                            case "intern1" -> intern(size, round + "a");
                            case "intern2" ->
                                    onThreads(
                                            0,
                                            () -> intern(size, round + "a"),
                                            () -> intern(size, round + "b"));
                            case "classes" -> defineAndUnload(size, guest);
                            case "threads" -> startThreads(size);
                            case "direct" -> directBuffers(size);
                            case "overflow" -> onThreads(size * 1024L, Areas::overflow);
                            case "trace" -> traceAt(size);
                            case "pools" -> readPools(size);
                            default -> throw new IllegalArgumentException(args[0]);
                        });
    }
}
