// Shows where arrays of three sizes are born, when Eden has 8 MiB.
//
//   javac -d target/examples examples/LargeObject.java
//   tenure -Xms64m -Xmx64m -Xmn10m -cp target/examples LargeObject
//   tenure -Xms64m -Xmx64m -Xmn10m -XX:PretenureSizeThreshold=3m -cp target/examples LargeObject
//
// Watch the array that is too large for Eden go straight to the old generation. In the second run,
// so does the one that is above the threshold.

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;

public class LargeObject {
    static byte[] array;

    public static void main(String[] args) {
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals("Tenured Gen")).findAny().orElseThrow();

        for (int mib : new int[] {1, 4, 12}) {
            array = null;
            System.gc(); // Empties Eden.
            long before = old.getUsage().getUsed();
            array = new byte[mib << 20];
            boolean inOld = old.getUsage().getUsed() - before >= array.length;
            System.out.println(mib + " MiB: born in " + (inOld ? "old" : "Eden"));
        }
    }
}
