// A usage threshold trips once as it is crossed; a collection threshold trips at each collection.
// @flags -Xms64m -Xmx64m -Xmn16m

import static support.Check.check;
import static support.Check.show;

import support.Pools;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class Thresholds {
    static final long THRESHOLD = 16 << 20;
    static final BlockingQueue<Notification> EVENTS = new LinkedBlockingQueue<>();

    static void collectAndAwait() throws InterruptedException {
        System.gc();
        Notification event = EVENTS.take();
        var info = MemoryNotificationInfo.from((CompositeData) event.getUserData());
        show(event.getType(), info.getPoolName(), info.getCount());
        check("over the threshold", info.getUsage().getUsed() >= THRESHOLD);
    }

    public static void main(String[] args) throws Throwable {
        for (var pool : List.of(Pools.EDEN, Pools.SURVIVOR, Pools.OLD, Pools.METASPACE))
            show(
                    pool.getName(),
                    pool.isUsageThresholdSupported(),
                    pool.isCollectionUsageThresholdSupported(),
                    Arrays.stream(pool.getMemoryManagerNames()).sorted().toList());
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
                .addNotificationListener((event, unused) -> EVENTS.add(event), null, null);
        Pools.OLD.setUsageThreshold(THRESHOLD);
        byte[] large = new byte[20 << 20];
        collectAndAwait();
        Pools.OLD.setCollectionUsageThreshold(THRESHOLD);
        collectAndAwait();
        collectAndAwait();
        show("counts", Pools.OLD.getUsageThresholdCount(), Pools.OLD.isUsageThresholdExceeded());
        Reference.reachabilityFence(large);
        large = null;
        System.gc();
        while (Pools.OLD.isUsageThresholdExceeded()) Thread.sleep(1);
        check("the peak stays", Pools.OLD.getPeakUsage().getUsed() >= 20 << 20);
        Pools.OLD.resetPeakUsage();
        check("until it is reset", Pools.OLD.getPeakUsage().getUsed() < THRESHOLD);
    }
}
