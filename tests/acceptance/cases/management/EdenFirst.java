// The textbook's first experiment: an array that Eden could hold waits for a minor collection.
// @flags -Xms20m -Xmx20m -Xmn10m

import static support.Check.check;

import support.Pools;

public class EdenFirst {
    static final int MIB = 1 << 20;
    static byte[][] kept = new byte[4][];

    public static void main(String[] args) {
        Pools.settle();
        long before = Pools.collections();
        for (int i = 0; i < 3; i++) kept[i] = new byte[3 * MIB / 2];
        kept[3] = new byte[5 * MIB];
        long eden = Pools.used(Pools.EDEN), old = Pools.used(Pools.OLD);
        check("one collection", Pools.collections() == before + 1);
        check("the large array is born in Eden", eden >= 5 * MIB);
        check("the others are promoted", old >= 4 * MIB);
    }
}
