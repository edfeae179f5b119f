// Follows one array from Eden, through the survivors, to the old generation.
//
//   javac -d target/examples examples/Ageing.java
//   tenure -Xmn20m -XX:MaxTenuringThreshold=3 -cp target/examples Ageing
//   tenure -Xmn20m -cp target/examples Ageing
//   tenure -Xmn20m -XX:TargetSurvivorRatio=10 -cp target/examples Ageing
//   tenure -Xmn20m -XX:SurvivorRatio=100 -cp target/examples Ageing
//
// Watch it survive 3 collections before it is promoted, then the default 15. In the third run it
// crowds the survivor, which lowers the threshold. In the fourth it does not fit a survivor at all.
// Add -Xlog:gc+age=trace to see the ages.

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;

public class Ageing {
    static final int SIZE = 512 << 10;
    static byte[] kept;
    static byte[] garbage;

    public static void main(String[] args) {
        GarbageCollectorMXBean minor = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(collector -> collector.getName().equals("Copy")).findAny().orElseThrow();
        MemoryPoolMXBean survivor = pool("Survivor Space");
        MemoryPoolMXBean old = pool("Tenured Gen");
        report(0, 0, 0); // Whatever printing keeps should be in old before the experiment starts.
        System.gc();
        long oldAtStart = old.getUsage().getUsed();

        kept = new byte[SIZE];
        long promoted = 0;
        for (int collection = 1; promoted < SIZE && collection <= 20; collection++) {
            long count = minor.getCollectionCount();
            while (minor.getCollectionCount() == count) garbage = new byte[1024];
            promoted = old.getUsage().getUsed() - oldAtStart;
            report(collection, survivor.getUsage().getUsed(), promoted);
        }
    }

    static void report(int collections, long inSurvivor, long promoted) {
        System.out.printf(
                "after %2d minor collections: %3d KiB in the survivor, %3d KiB promoted%n",
                collections, inSurvivor >> 10, promoted >> 10);
    }

    static MemoryPoolMXBean pool(String name) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals(name)).findAny().orElseThrow();
    }
}
