import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Runs out of memory, or of stack, in the way that is named. */
public class Failures {
    record Order(long[] lines) {}

    static final List<Object> FIRST = new ArrayList<>();
    static final List<Object> SECOND = new LinkedList<>();
    static final Map<Integer, Order> BY_NUMBER = new HashMap<>();
    static byte[] a, b, c, d, e;
    static Object sink;
    static int calls;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "large" -> sink = new long[100 << 20];
            case "too-long" -> sink = new byte[Integer.MAX_VALUE];
            case "too-long-in-library" -> sink = "abcd".repeat(1 << 30);
            case "own" -> {
                survive();
                throw new OutOfMemoryError("Java heap space");
            }
            case "kept" -> {
                try {
                    sink = new long[100 << 20];
                } catch (OutOfMemoryError first) {
                    survive();
                    throw new IllegalStateException(first);
                }
            }
            case "spread" -> {
                a = new byte[4 << 20];
                b = new byte[4 << 20];
                c = new byte[4 << 20];
                d = new byte[3 << 20];
                e = new byte[3 << 20];
            }
            case "builder" -> {
                for (StringBuilder log = new StringBuilder(); ; ) {
                    log.append("a line");
                }
            }
            case "twice" -> {
                for (int i = 0; ; i++) {
                    BY_NUMBER.put(i, new Order(new long[50]));
                    FIRST.add(BY_NUMBER.get(i));
                }
            }
            case "caught" -> survive();
            case "caught-then-not" -> {
                survive();
                fill(SECOND);
            }
            case "rethrown-late" -> {
                for (boolean isLast : new boolean[] {false, true}) {
                    try {
                        fill(isLast ? SECOND : new ArrayList<>());
                    } catch (OutOfMemoryError error) {
                        if (isLast) {
                            throw error;
                        }
                    }
                }
            }
            case "parked" -> {
                while (true) {
                    double[] buffer = new double[10_000];
                    start(() -> {
                        LockSupport.park();
                        sink = buffer;
                    });
                }
            }
            case "finally" -> {
                try (AutoCloseable resource = FIRST::clear) {
                    synchronized (FIRST) {
                        fill(FIRST);
                    }
                } finally {
                    sink = null;
                }
            }
            case "handler-exits" -> {
                Thread.setDefaultUncaughtExceptionHandler((thread, error) -> System.exit(7));
                fill(new ArrayList<>());
            }
            case "threads" -> {
                for (int i = 0; i < 8; i++) {
                    new Thread(() -> fill(new ArrayList<>()), "line\nbreak " + i).start();
                }
            }
            case "virtual" -> {
                Thread thread = start(() -> {
                    try {
                        fill(new ArrayList<>());
                    } catch (OutOfMemoryError error) {
                        throw new IllegalStateException(error);
                    }
                });
                thread.join();
            }
            case "direct" -> sink = ByteBuffer.allocateDirect(1 << 30);
            case "unsafe" -> {
                Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                leakNatively((sun.misc.Unsafe) field.get(null));
            }
            case "many-paths" -> manyPaths();
            case "recursion" -> recurse();
            case "recursion-in-thread" -> new Thread(null, Failures::recurse, "deep", 256 << 10).start();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static void fill(List<Object> list) {
        while (true) {
            list.add(new int[100]);
        }
    }

    /** Starts a virtual thread, if the JDK has them. */
    static Thread start(Runnable work) throws Exception {
        if (Runtime.version().feature() >= 21) {
            return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        }
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void survive() {
        for (int i = 0; i < 3; i++) {
            try {
                fill(FIRST);
            } catch (OutOfMemoryError error) {
                FIRST.clear();
                System.out.println(error.getMessage());
            }
        }
    }

    static void leakNatively(sun.misc.Unsafe unsafe) {
        while (true) {
            unsafe.freeMemory(unsafe.allocateMemory(200));
            unsafe.allocateMemory(200); // The guilty line.
        }
    }

    static void recurse() {
        try {
            even();
        } finally {
            System.out.print(calls);
        }
    }

    static int even() {
        calls++;
        return odd() + 1;
    }

    static int odd() {
        calls++;
        return even() + 1;
    }

    record Level1(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Level2(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Level3(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Level4(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Level5(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Level6(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {}
    record Hideout(List<Object> hoard) {}

    static Object level(int number) {
        Supplier<Object> n = () -> level(number + 1);
        return switch (number) {
            case 1 -> new Level1(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            case 2 -> new Level2(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            case 3 -> new Level3(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            case 4 -> new Level4(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            case 5 -> new Level5(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            case 6 -> new Level6(n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get(), n.get());
            default -> new Object();
        };
    }

    /** 300,000 unlike paths are found before the leak is. */
    static void manyPaths() {
        sink = level(1);
        fill(new Hideout(new ArrayList<>()));
    }

    static void fill(Hideout hideout) {
        while (true) {
            hideout.hoard.add(new int[100]);
        }
    }
}
