import sun.misc.Unsafe;

/** Damages an array that is garbage, which the collector alone never looks at. */
class Corrupt extends Probe {
    public static void main(String[] args) {
        Object[] array = new Object[1];
        sink = array;
        UNSAFE.putInt(array, (long) Unsafe.ARRAY_OBJECT_BASE_OFFSET, 1);
        sink = array = null;
        System.gc();
        System.out.println("unnoticed");
    }
}
