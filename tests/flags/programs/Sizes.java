import java.lang.management.MemoryUsage;
import java.util.concurrent.ForkJoinPool;

/** Shows the sizes that the VM starts with. A pool reports one survivor space of the two. */
class Sizes extends Probe {
    public static void main(String[] args) {
        MemoryUsage eden = pool("Eden"), survivor = pool("Survivor"), old = pool("Tenured");
        long youngMax = eden.getMax() + 2 * survivor.getMax();
        long youngCommitted = eden.getCommitted() + 2 * survivor.getCommitted();
        show("eden.max", eden.getMax());
        show("survivor.max", survivor.getMax());
        show("young.max", youngMax);
        show("young.committed", youngCommitted);
        show("old.max", old.getMax());
        show("heap.max", youngMax + old.getMax());
        show("heap.committed", youngCommitted + old.getCommitted());
        show("code.max", pool("Code").getMax());
        show("processors", Runtime.getRuntime().availableProcessors());
        show("workers", ForkJoinPool.getCommonPoolParallelism());
    }
}
