// A thread's first object takes a whole TLAB from Eden, unless there are none.
// @flags -Xms120m -Xmx120m -XX:TLABSize=2m -XX:-ResizeTLAB
// @flags -Xms120m -Xmx120m -XX:TLABSize=2m -XX:-UseTLAB

import static support.Check.show;
import static support.Check.start;

import support.Pools;

public class TlabSizes {
    static volatile Object sink;

    public static void main(String[] args) throws Throwable {
        start(() -> {}).join();
        Thread thread = new Thread(() -> sink = new Object());
        System.gc();
        Pools.used(Pools.EDEN); // This thread takes its own TLAB.
        long before = Pools.used(Pools.EDEN);
        thread.start();
        thread.join();
        show("megabytes", Math.round((Pools.used(Pools.EDEN) - before) / 1048576.0));
    }
}
