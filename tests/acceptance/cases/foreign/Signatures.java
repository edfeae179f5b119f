// Every way in which C passes a value, down and up, from the interpreter and from compiled code.
// @jdk 21
// @preview 21
// @flags --enable-native-access=ALL-UNNAMED
// @flags --enable-native-access=ALL-UNNAMED -Dupcalls=true

import static support.Check.show;

import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;

public class Signatures {
    static {
        System.loadLibrary("Signatures");
    }

    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    static final MemoryLayout I = JAVA_INT, J = JAVA_LONG, F = JAVA_FLOAT, D = JAVA_DOUBLE;
    static final MemoryLayout LONGS = structLayout(J, J), DOUBLES = structLayout(D, D);
    static final MemoryLayout MIXED = structLayout(D, I, F), LARGE = structLayout(J, D, J, J);
    static final MemoryLayout ODD = structLayout(sequenceLayout(3, JAVA_BYTE));

    static final MethodHandle NARROW =
            function("narrow", J, JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, F);
    static final MethodHandle TO_BYTE = function("to_byte", JAVA_BYTE, I);
    static final MethodHandle HALVE = function("halve", F, F);
    static final MethodHandle MANY =
            function("many", D, J, D, I, F, J, D, J, D, J, D, J, D, I, D, J, D, J, F, I, D);
    static final MethodHandle SWAP_LONGS = function("swap_longs", LONGS, LONGS);
    static final MethodHandle SWAP_DOUBLES = function("swap_doubles", DOUBLES, DOUBLES);
    static final MethodHandle BUMP_MIXED = function("bump_mixed", MIXED, MIXED);
    static final MethodHandle REVERSE_ODD = function("reverse_odd", ODD, ODD);
    static final MethodHandle ROTATE_LARGE = function("rotate_large", LARGE, LARGE);
    static final MethodHandle AFTER_LARGE = function("after_large", J, LARGE, J);
    static final MethodHandle VARIADIC =
            downcall(
                    "variadic",
                    FunctionDescriptor.of(D, I, J, D, J, D, J, D, J, D, J, D, J, D, J, D, J, D, J, D),
                    Linker.Option.firstVariadicArg(1));
    static final MethodHandle FAIL_WITH =
            downcall("fail_with", FunctionDescriptor.of(I, I), Linker.Option.captureCallState("errno"));

    static final MemorySegment IN = ARENA.allocate(LARGE), STATE = ARENA.allocate(64, 8);
    static final SegmentAllocator OUT = SegmentAllocator.prefixAllocator(ARENA.allocate(LARGE));

    static MethodHandle downcall(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), type, options);
    }

    /** The C function; or the same at the end of a downcall, an upcall and another downcall. */
    static MethodHandle function(String name, MemoryLayout result, MemoryLayout... parameters) {
        FunctionDescriptor type = FunctionDescriptor.of(result, parameters);
        MethodHandle direct = downcall(name, type);
        if (!Boolean.getBoolean("upcalls")) return direct;
        int allocators = direct.type().parameterCount() - parameters.length;
        if (allocators > 0) direct = direct.bindTo(SegmentAllocator.prefixAllocator(ARENA.allocate(LARGE)));
        MethodHandle via = downcall("via_" + name, type.insertArgumentLayouts(0, ADDRESS));
        return MethodHandles.insertArguments(via, allocators, LINKER.upcallStub(direct, type, ARENA));
    }

    interface Call {
        double make(int i) throws Throwable;
    }

    static void repeat(String label, Call call) throws Throwable {
        double first = call.make(-77), sum = 0;
        for (int i = 0; i < 60_000; i++) sum += call.make(i);
        show(label, first, sum, call.make(-77));
    }

    static MemorySegment input(int i) {
        for (int word = 0; word < 4; word++) IN.setAtIndex(JAVA_DOUBLE, word, i * 1.1 + word);
        return IN;
    }

    static int digest(MemorySegment result) {
        return Arrays.hashCode(result.toArray(JAVA_BYTE));
    }

    public static void main(String[] args) throws Throwable {
        repeat("narrow", i -> (long) NARROW.invokeExact(i % 2 == 0, (byte) i, (char) -i, (short) i, i / 3f));
        repeat("to byte", i -> (byte) TO_BYTE.invokeExact(i));
        repeat("float", i -> (float) HALVE.invokeExact((float) i));
        repeat(
                "many",
                i ->
                        (double)
                                MANY.invokeExact(
                                        1L, 2.0, i, 4f, 5L, 6.0, 7L, 8.0, 9L, 10.0, 11L, 12.0, -i, 14.0,
                                        15L << 32, 16.0, 17L, i * 0.5f, i, 20.0));
        repeat("longs", i -> digest((MemorySegment) SWAP_LONGS.invokeExact(OUT, input(i))));
        repeat("doubles", i -> digest((MemorySegment) SWAP_DOUBLES.invokeExact(OUT, input(i))));
        repeat("mixed", i -> digest((MemorySegment) BUMP_MIXED.invokeExact(OUT, input(i))));
        repeat("odd", i -> digest((MemorySegment) REVERSE_ODD.invokeExact(OUT, input(i))));
        repeat("large", i -> digest((MemorySegment) ROTATE_LARGE.invokeExact(OUT, input(i))));
        repeat("after large", i -> (long) AFTER_LARGE.invokeExact(input(i), (long) i) % 1_000_003);
        repeat(
                "variadic",
                i ->
                        (double)
                                VARIADIC.invokeExact(
                                        9, 1L, 0.5, 2L, 1.5, 3L, 2.5, 4L, 3.5, 5L, 4.5, 6L, 5.5, 7L, 6.5,
                                        8L, 7.5, (long) i, i * 0.25));
        repeat("errno", i -> (int) FAIL_WITH.invokeExact(STATE, i) + STATE.get(JAVA_INT, 0));
    }
}
