// A critical function gets addresses inside heap arrays, which another thread's garbage keeps moving.
// @jdk 22
// @flags --enable-native-access=ALL-UNNAMED -Xmn4m

import static support.Check.churn;
import static support.Check.show;
import static support.Check.start;
import static support.Check.thrown;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

public class CriticalCalls {
    static {
        System.loadLibrary("CriticalCalls");
    }

    static final MemoryLayout J = JAVA_LONG;
    static final Linker.Option ON_HEAP = Linker.Option.critical(true);
    static final FunctionDescriptor ADD_TYPE = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, JAVA_DOUBLE);
    static final MethodHandle ADD = downcall("add_to_all", ADD_TYPE, ON_HEAP);
    static final MethodHandle ADD_OFF_HEAP = downcall("add_to_all", ADD_TYPE, Linker.Option.critical(false));
    static final MethodHandle ADD_CAPTURING =
            downcall("add_to_all", ADD_TYPE, ON_HEAP, Linker.Option.captureCallState("errno"));
    static final MethodHandle NINTH =
            downcall("ninth", FunctionDescriptor.of(J, J, J, J, J, J, J, J, J, ADDRESS), ON_HEAP);

    static volatile boolean done;

    static MethodHandle downcall(String name, FunctionDescriptor type, Linker.Option... options) {
        MemorySegment function = SymbolLookup.loaderLookup().find(name).orElseThrow();
        return Linker.nativeLinker().downcallHandle(function, type, options);
    }

    static long round(int i, MemorySegment offHeap) throws Throwable {
        int[] values = {i, 1, 2, 3}, state = new int[4];
        MemorySegment tail = MemorySegment.ofArray(values).asSlice(4);
        long sum = values[2] + (int) ADD.invokeExact(tail, 3, (double) i) + values[0] + values[2];
        sum += (int) ADD.invokeExact(offHeap, 1, 1.0) + (int) ADD_OFF_HEAP.invokeExact(offHeap, 2, 2.0);
        sum += (int) ADD_CAPTURING.invokeExact(MemorySegment.ofArray(state), tail, 2, 5.0) + state[0];
        return sum + (long) NINTH.invokeExact(1L, 2L, 3L, 4L, 5L, 6L, 7L, (long) i, tail);
    }

    public static void main(String[] args) throws Throwable {
        MemorySegment offHeap = Arena.global().allocate(JAVA_INT, 2);
        Thread litter =
                start(
                        () -> {
                            while (!done) churn(1);
                        });
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += round(i, offHeap);
        done = true;
        litter.join();
        show("sum", sum, offHeap.toArray(JAVA_INT));
        thrown("heap not allowed", () -> ADD_OFF_HEAP.invoke(MemorySegment.ofArray(new int[1]), 1, 0.0));
    }
}
