import sun.misc.Unsafe;

/** Counts the young collections that move an array of 256 KiB, until one leaves it in place. */
class Ageing extends Probe {
    public static void main(String[] args) {
        Object[] holder = {new byte[256 << 10]};
        int copies = -1;
        int before;
        do {
            copies++;
            before = address(holder);
            for (long count = minorCollections(); minorCollections() == count; ) sink = new byte[64 << 10];
        } while (address(holder) != before);
        show("copies", copies);
    }

    static int address(Object[] holder) {
        return UNSAFE.getIntVolatile(holder, Unsafe.ARRAY_OBJECT_BASE_OFFSET);
    }
}
