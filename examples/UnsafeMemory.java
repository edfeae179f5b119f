// Takes 64 MiB from Unsafe.allocateMemory, then gives it back.
//
//   javac -d target/examples examples/UnsafeMemory.java
//   tenure -XX:MaxDirectMemorySize=8m -cp target/examples UnsafeMemory
//   tenure -XX:MaxUnsafeMemorySize=8m -cp target/examples UnsafeMemory
//
// Watch the first run get it all: whatever textbooks say, MaxDirectMemorySize does not bind Unsafe.
// The second is stopped by a flag that only Tenure has.

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

public class UnsafeMemory {
    public static void main(String[] args) throws ReflectiveOperationException {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);

        List<Long> addresses = new ArrayList<>();
        try {
            while (addresses.size() < 64) addresses.add(unsafe.allocateMemory(1 << 20));
            System.out.println("took 64 MiB");
        } catch (OutOfMemoryError e) {
            System.out.println("took " + addresses.size() + " MiB, then " + e);
        }
        addresses.forEach(unsafe::freeMemory); // No collector will.
    }
}
