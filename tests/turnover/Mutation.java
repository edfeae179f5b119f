import java.io.InputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.LongSupplier;

/**
 * Threads rewire one shared graph at random, and check each object that they meet. They hide objects from a marker in every
 * way that a program can: on stacks, behind references, in arrays that shift, and in classes that may be unloaded.
 *
 * <p>Arguments: seed, seconds, threads, and the graph's roots. From JDK 21 on, every second thread is virtual.
 */
public class Mutation {
    static AtomicReferenceArray<Node> roots;
    static final ReferenceQueue<Object> DEAD = new ReferenceQueue<>();

    static final class Node {
        final long stamp;
        final long[] data;
        final Node[] links;
        Reference<Node> weak;
        /** The referent of {@code guard}, which must therefore never be cleared. */
        Node guarded;
        Reference<Node> guard;
        LongSupplier guest;

        Node(SplittableRandom random) {
            stamp = random.nextLong();
            data = new long[1 + random.nextInt(random.nextInt(3000) == 0 ? 200_000 : 24)];
            data[0] = data[data.length - 1] = ~stamp;
            links = new Node[1 + random.nextInt(random.nextInt(500) == 0 ? 600 : 2)];
        }

        synchronized Node checked() {
            require(data[0] == ~stamp && data[data.length - 1] == ~stamp, "an object has lost its data");
            require(guard == null || guard.refersTo(guarded), "a live referent is gone");
            require(guest == null || guest.getAsLong() == 42, "a class has lost its statics");
            return this;
        }
    }

    /** Defined over and over, each time by a loader that nothing else holds. */
    public static final class Guest implements LongSupplier {
        static final long[] ANSWER = {42};

        @Override
        public long getAsLong() {
            return ANSWER[0];
        }
    }

    static final class Loader extends ClassLoader {
        LongSupplier guest() throws Exception {
            try (InputStream file = Mutation.class.getResourceAsStream("Mutation$Guest.class")) {
                byte[] bytes = file.readAllBytes();
                return (LongSupplier) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        SplittableRandom seeds = new SplittableRandom(Long.parseLong(args[0]));
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1_000_000_000L;
        roots = new AtomicReferenceArray<>(Integer.parseInt(args[3]));
        for (int i = 0; i < roots.length(); i++) roots.set(i, new Node(seeds));
        List<ExecutorService> pools = List.of(Executors.newCachedThreadPool(), virtualThreads());
        List<Future<Long>> steps = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
            SplittableRandom random = seeds.split();
            steps.add(pools.get(i % 2).submit(() -> mutate(random, end)));
        }
        long total = 0;
        try {
            for (Future<Long> each : steps) total += each.get();
        } finally {
            pools.forEach(ExecutorService::shutdownNow);
        }
        System.out.println("Nothing was lost in " + total + " steps");
    }

    static ExecutorService virtualThreads() throws Exception {
        if (Runtime.version().feature() < 21) return Executors.newCachedThreadPool();
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    static long mutate(SplittableRandom random, long end) throws Exception {
        Node inHand = new Node(random);
        for (long step = 1; ; step++) {
            Node node = pick(random);
            int link = random.nextInt(node.links.length);
            switch (random.nextInt(16)) {
                case 0, 1, 2, 3, 4, 5, 6 -> roots.set(random.nextInt(roots.length()), new Node(random));
                case 7 -> node.links[link] = new Node(random);
                case 8 -> node.links[link] = pick(random);
                case 9 -> {
                    // For a while only this stack holds it.
                    Node taken = node.links[link];
                    node.links[link] = inHand;
                    inHand = taken == null ? new Node(random) : taken.checked();
                }
                case 10 -> System.arraycopy(node.links, link, node.links, 0, node.links.length - link);
                case 11 -> node.weak = random.nextInt(50) == 0 ? new SoftReference<>(inHand) : new WeakReference<>(pick(random));
                case 12 -> node.links[link] = node.weak == null ? null : node.weak.get();
                case 13 -> guard(node, new Node(random), random.nextBoolean());
                case 14 -> node.guest = random.nextInt(2000) == 0 ? new Loader().guest() : pick(random).guest;
                default -> {
                    String name = Long.toString(node.stamp % 100_000).intern();
                    require(name == new String(name.toCharArray()).intern(), "an interned string is gone");
                }
            }
            if (step % 4096 == 0) {
                while (DEAD.poll() != null) {}
                Thread.sleep(random.nextInt(200) == 0 ? 300 : 0);
                if (System.nanoTime() > end) return step;
            }
        }
    }

    static void guard(Node node, Node guarded, boolean isPhantom) {
        synchronized (node) {
            node.guarded = guarded;
            node.guard = isPhantom ? new PhantomReference<>(guarded, DEAD) : new WeakReference<>(guarded, DEAD);
        }
    }

    static Node pick(SplittableRandom random) {
        Node node = roots.get(random.nextInt(roots.length())).checked();
        for (int hops = random.nextInt(3); hops > 0; hops--) {
            Node next = node.links[random.nextInt(node.links.length)];
            if (next != null) node = next.checked();
        }
        return node;
    }

    static void require(boolean holds, String fault) {
        if (!holds) throw new AssertionError(fault);
    }
}
