import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import bench.Calls;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls through the foreign linker: `Foreign OPERATION COUNT`. */
public class Foreign {
    static {
        System.loadLibrary("foreign");
    }

    static final Linker LINKER = Linker.nativeLinker();
    static final MemoryLayout POINT = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
    static final FunctionDescriptor ADD_TYPE = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT);
    static final FunctionDescriptor STEP_TYPE = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG);

    static final MethodHandle ADD = downcall("add", ADD_TYPE);
    static final MethodHandle ADD_CRITICAL = downcall("add", ADD_TYPE, Linker.Option.critical(false));
    static final MethodHandle FAIL_WITH =
            downcall("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
    static final MethodHandle MIRROR = downcall("mirror", FunctionDescriptor.of(POINT, POINT));
    static final MethodHandle STRLEN = downcall("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
    static final MethodHandle CALL_BACK = downcall("call_back", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT));

    static MethodHandle downcall(String name, FunctionDescriptor type, Linker.Option... options) {
        SymbolLookup symbols = SymbolLookup.loaderLookup().or(LINKER.defaultLookup());
        return LINKER.downcallHandle(symbols.find(name).orElseThrow(), type, options);
    }

    static int step(int i, long sum) {
        return i ^ (int) sum & 15;
    }

    static long measure(String text) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            return (long) STRLEN.invokeExact(arena.allocateFrom(text));
        }
    }

    public static void main(String[] args) throws Exception {
        Arena arena = Arena.ofConfined();
        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        MemorySegment point = arena.allocateFrom(JAVA_DOUBLE, 3, 4);
        SegmentAllocator result = SegmentAllocator.prefixAllocator(arena.allocate(POINT));
        MethodHandle step = MethodHandles.lookup().findStatic(Foreign.class, "step", STEP_TYPE.toMethodType());
        MemorySegment stub = LINKER.upcallStub(step, STEP_TYPE, arena);
        Calls.repeat(
                args,
                switch (args[0]) {
                    case "plain" -> i -> (int) ADD.invokeExact(i, 3);
                    case "critical" -> i -> (int) ADD_CRITICAL.invokeExact(i, 3);
                    case "errno" -> i -> (int) FAIL_WITH.invokeExact(state, i) + state.get(JAVA_INT, 0);
                    case "structs" -> i -> (long) ((MemorySegment) MIRROR.invokeExact(result, point)).get(JAVA_DOUBLE, 0);
                    case "strings" -> i -> measure("select name, price from items where id = ?");
                    case "upcalls" -> i -> (long) CALL_BACK.invokeExact(stub, 100);
                    default -> throw new IllegalArgumentException(args[0]);
                });
    }
}
