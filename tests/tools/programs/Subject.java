import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Vector;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** What the tools look at. It obeys one line of input after another, and says "ready" before each. */
public class Subject {
    static class Base {
        short inherited = -2;
    }

    static final class Sample extends Base {
        boolean z = true;
        byte b = -3;
        char c = '\u5806';
        int i = 0x01020304;
        long j = 0x0102030405060708L;
        float f = 1.5f;
        double d = -2.25;
        Object next;
    }

    static final class OnlyOnStack {}

    static final class Garbage {}

    static final class Slow {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            new CountDownLatch(1).await();
        }
    }

    static final class Plugin extends URLClassLoader {
        Plugin() throws IOException {
            super("plugin", new URL[] {Path.of("").toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        }
    }

    static final Sample[] SAMPLES = new Sample[1234];
    static final long[] LARGE = new long[100_000];
    static final Object[] ARRAYS = {
        new boolean[] {true, false}, new byte[] {-1, 2}, new char[] {'a', 'b'}, new short[] {-300, 4},
        new int[] {1 << 20, 5}, new float[] {0.5f, 6}, new double[] {0.25, 7},
    };
    static final List<Object> KEPT = new Vector<>();
    static long answer = -42;
    static Object sink;

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < SAMPLES.length; i++) {
            SAMPLES[i] = new Sample();
            SAMPLES[i].next = SAMPLES;
        }
        LARGE[LARGE.length - 1] = Long.MIN_VALUE + 1;
        Thread holder = new Thread(Subject::hold, "holder");
        holder.setDaemon(true);
        holder.start();
        awaitParking(holder);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        String ready = "ready";
        for (String line = ""; line != null; line = input.readLine()) {
            if (line.equals("fill")) {
                fillHeapUntilInput();
            } else {
                obey(line);
            }
            System.out.println(ready);
        }
    }

    static void awaitParking(Thread thread) {
        while (thread.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
    }

    static void hold() {
        OnlyOnStack local = new OnlyOnStack();
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        KEPT.add(lock);
        while (true) {
            LockSupport.park();
            sink = local;
        }
    }

    static void obey(String line) throws Exception {
        switch (line) {
            case "" -> {}
            case "garbage" -> new Garbage();
            case "churn" -> {
                for (int i = 0; i < 100_000; i++) {
                    sink = new byte[1000];
                }
            }
            case "keep" -> KEPT.add(new byte[1 << 20]);
            case "direct" -> KEPT.add(ByteBuffer.allocateDirect(32 << 20));
            case "rename" -> Thread.currentThread().setName("two\nlines");
            case "virtual" -> {
                Runnable task = Subject::hold;
                Object thread = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
                KEPT.add(thread);
                awaitParking((Thread) thread);
            }
            case "many" -> {
                for (int i = 0; i < 12_000_000; i++) {
                    KEPT.add(i % 4 == 0 ? new byte[40 + i % 100] : i % 2 == 0 ? Integer.toString(i) : new Sample());
                }
            }
            case "load" -> KEPT.add(new Plugin().loadClass("Subject$Base"));
            case "forget" -> KEPT.clear();
            case "finalizers" -> {
                for (int i = 0; i < 5; i++) {
                    new Slow();
                }
                System.gc();
            }
            case "dump" -> {
                try {
                    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("bean.hprof", true);
                } catch (IOException e) {
                    System.out.println(e);
                }
            }
            default -> throw new IllegalArgumentException(line);
        }
    }

    static void fillHeapUntilInput() throws IOException {
        byte[] message = "ready\n".getBytes();
        // The first use of a call may load classes, for which there will be no room.
        System.out.write(message, 0, 0);
        FileInputStream unbuffered = new FileInputStream(FileDescriptor.in);
        unbuffered.read(message, 0, 0);
        for (int length = 1 << 10; length > 0; length /= 2) {
            try {
                while (true) {
                    Object[] link = new Object[length];
                    link[0] = sink;
                    sink = link;
                }
            } catch (OutOfMemoryError full) {
                continue;
            }
        }
        System.out.write(message, 0, message.length);
        unbuffered.read(message, 0, 1);
        sink = null;
    }
}
