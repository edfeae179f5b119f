import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Random;

/** Minor pauses beside an old of so many MB, in which so many references are replaced for each MB allocated. */
public class MinorPauses {
    record Node(Object[] links, byte[] data) {}

    static volatile Object sink;

    public static void main(String[] args) {
        Node[] nodes = new Node[Integer.parseInt(args[0]) * 1000];
        for (int i = 0; i < nodes.length; i++) nodes[i] = new Node(new Object[2], new byte[940]);
        System.gc();
        int stores = Integer.parseInt(args[1]);
        Random random = new Random(1);
        GarbageCollectorMXBean minor = ManagementFactory.getGarbageCollectorMXBeans().get(0);
        for (int round = 0; round < 2; round++) {
            long end = minor.getCollectionCount() + 2000, before = minor.getCollectionTime();
            while (minor.getCollectionCount() < end) {
                for (int i = 0; i < 1000; i++) sink = new byte[984];
                for (int i = 0; i < stores; i++) nodes[random.nextInt(nodes.length)].links[0] = sink;
            }
            System.out.printf("%.3f ms%n", (minor.getCollectionTime() - before) / 2000.0);
        }
        sink = nodes;
    }
}
