// An exception cannot pass through C code, so one that leaves an upcall ends the VM.
// @jdk 21
// @preview 21
// @flags --enable-native-access=ALL-UNNAMED
// @exit 1
// @stderr IllegalStateException: from the upcall

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;

public class UpcallThrows {
    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor type = FunctionDescriptor.ofVoid();
        var thrower =
                MethodHandles.throwException(void.class, RuntimeException.class)
                        .bindTo(new IllegalStateException("from the upcall"));
        linker.downcallHandle(linker.upcallStub(thrower, type, Arena.global()), type).invokeExact();
        System.out.println("FAILED the call returned");
    }
}
