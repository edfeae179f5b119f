// The VM goes on while a thread is in C: it collects, invalidates code, and takes in C's own threads.
// @jdk 21
// @preview 21
// @flags --enable-native-access=ALL-UNNAMED

import static support.Check.check;
import static support.Check.churn;
import static support.Check.frames;
import static support.Check.gcUntil;
import static support.Check.show;
import static support.Check.start;
import static support.Check.thrown;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

public class Upcalls {
    static {
        System.loadLibrary("Upcalls");
    }

    static final Linker LINKER = Linker.nativeLinker();
    static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final MethodHandle APPLY = downcall("apply", JAVA_INT);
    static final MethodHandle ON_THREADS = downcall("on_threads", JAVA_LONG);
    static final MethodHandle WAIT_WHILE = downcall("wait_while", JAVA_INT);

    interface Body {
        int run(int value) throws Throwable;
    }

    static MethodHandle downcall(String name, MemoryLayout result) {
        MemorySegment function = SymbolLookup.loaderLookup().find(name).orElseThrow();
        return LINKER.downcallHandle(function, FunctionDescriptor.of(result, ADDRESS, JAVA_INT));
    }

    static MemorySegment stub(Arena arena, Body body) throws Throwable {
        MethodHandle run = MethodHandles.lookup().findVirtual(Body.class, "run", INT_TO_INT.toMethodType());
        return LINKER.upcallStub(run.bindTo(body), INT_TO_INT, arena);
    }

    static int apply(MemorySegment function, int value) throws Throwable {
        return (int) APPLY.invokeExact(function, value);
    }

    static void threadsOfC() throws Throwable {
        Set<Thread> seen = ConcurrentHashMap.newKeySet();
        Body body =
                i -> {
                    seen.add(Thread.currentThread());
                    if (i % 5000 == 0) System.gc();
                    return Integer.toString(i).length();
                };
        show("on C's threads", (long) ON_THREADS.invokeExact(stub(Arena.global(), body), 20_000), seen.size());
        check("they were daemons", seen.stream().allMatch(Thread::isDaemon));
        check("they have ended", seen.stream().noneMatch(Thread::isAlive));
    }

    static void nesting() throws Throwable {
        MemorySegment[] self = {null};
        self[0] =
                stub(
                        Arena.global(),
                        depth -> {
                            String kept = "#" + depth;
                            if (depth > 0) return apply(self[0], depth - 1) + kept.length();
                            System.gc();
                            return frames(new Throwable()).size();
                        });
        show("nested", apply(self[0], 30));
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    static class Derived extends Base {
        @Override
        int value() {
            return 100;
        }

        static Base make() {
            return new Derived();
        }
    }

    static Base current = new Base();

    static int waitAndAsk(MemorySegment flag, int raised, int[] young) throws Throwable {
        return current.value() + (int) WAIT_WHILE.invokeExact(flag, raised) + current.value() + young[0];
    }

    static void whileInC() throws Throwable {
        Arena arena = Arena.ofShared();
        MemorySegment flag = arena.allocate(4, 4);
        for (int i = 0; i < 300_000; i++) waitAndAsk(flag, 0, new int[1]);
        Thread waiter = start(() -> show("after the wait", waitAndAsk(flag, 1, new int[] {5000})));
        while (flag.get(JAVA_INT, 0) == 0) Thread.sleep(1);
        churn(20);
        System.gc();
        current = Derived.make();
        thrown("closing an arena that a call uses", arena::close);
        VarHandle.fullFence();
        flag.set(JAVA_INT, 0, 0);
        waiter.join();
        arena.close();
    }

    static void lifetimes() throws Throwable {
        long sum = 0;
        for (int round = 0; round < 5000; round++) {
            try (Arena arena = Arena.ofConfined()) {
                int addend = round;
                sum += apply(stub(arena, i -> i + addend), 1);
            }
        }
        show("stubs made and freed", sum);
        Arena arena = Arena.ofConfined();
        MemorySegment stub = stub(arena, i -> i);
        WeakReference<Object> target = watchedTarget(arena);
        System.gc();
        check("a stub keeps its target", target.get() != null);
        arena.close();
        check("until it is freed", gcUntil(() -> target.get() == null));
        thrown("passing a freed stub", () -> apply(stub, 0));
    }

    static WeakReference<Object> watchedTarget(Arena arena) throws Throwable {
        int[] captured = {0};
        stub(arena, i -> captured[i]);
        return new WeakReference<>(captured);
    }

    public static void main(String[] args) throws Throwable {
        threadsOfC();
        nesting();
        whileInC();
        lifetimes();
    }
}
