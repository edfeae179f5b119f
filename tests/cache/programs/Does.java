import java.lang.invoke.MethodType;
import java.lang.ref.Cleaner;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntUnaryOperator;

/** Small programs, chosen by the first argument. */
public class Does {
    record Pair(String name, int number) {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "greet" -> System.out.println(List.of(1, 2).stream().map(i -> new Pair("n" + i, i)).toList());
            case "draw" -> {
                System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
                System.out.println(Math.random() + " " + ThreadLocalRandom.current().nextLong());
            }
            case "collect" -> collect();
            case "fill" -> {
                List<byte[]> kept = new ArrayList<>(10_000);
                try {
                    while (true) kept.add(new byte[16 << 10]);
                } catch (OutOfMemoryError e) {
                    int count = kept.size();
                    kept.clear();
                    System.out.println(count);
                }
            }
            case "proxy" -> {
                InvocationHandler handler = (self, method, arguments) -> (int) arguments[0] * 31 + 7;
                Class<?>[] faces = {IntUnaryOperator.class};
                var proxy = (IntUnaryOperator) Proxy.newProxyInstance(Does.class.getClassLoader(), faces, handler);
                for (int i = 0; i < 20_000; i++) sum(proxy);
            }
            case "subclass" -> subclass();
            case "ready" -> {
                Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
                var ask = type.getMethod("shouldBeInitialized", Class.class);
                Object unsafe = type.getMethod("getUnsafe").invoke(null);
                System.out.println("uninitialised " + ask.invoke(unsafe, java.time.ZoneId.class));
            }
            case "wait" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                System.out.println("children " + ProcessHandle.current().children().count());
                Thread.sleep(Long.MAX_VALUE);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static int sum(IntUnaryOperator operator) {
        int sum = 0;
        for (int i = 0; i < 20; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    /** Needs the threads that serve the collector, and makes a full collection move the image's objects. */
    static void collect() throws InterruptedException {
        CountDownLatch done = new CountDownLatch(2);
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        WeakReference<Object> weak = new WeakReference<>(new Object(), queue);
        Cleaner.create().register(new Object(), done::countDown);
        new Object() {
            @Override
            @SuppressWarnings({"deprecation", "removal"})
            protected void finalize() {
                done.countDown();
            }
        };
        System.getProperties().clear();
        System.gc();
        done.await();
        List<long[]> large = new ArrayList<>();
        for (int i = 0; i < 40; i++) large.add(new long[1 << 16]);
        System.gc();
        boolean zero = large.stream().flatMapToLong(java.util.Arrays::stream).allMatch(word -> word == 0);
        System.out.println((queue.remove() == weak) + " " + zero);
    }

    /** The image's code was compiled when nothing overrode these methods, and the loop uses them. */
    static void subclass() {
        new ConcurrentHashMap<Object, Object>() {
            @Override
            public Object get(Object key) {
                return null;
            }
        };
        new HashMap<Object, Object>() {
            @Override
            public Object put(Object key, Object value) {
                return null;
            }
        };
        Set<MethodType> types = new HashSet<>();
        for (int i = 0; i < 300; i++) types.add(MethodType.methodType(int.class, Pair.class));
    }
}
