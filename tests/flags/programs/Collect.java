import java.lang.ref.SoftReference;

/** Makes 10,000 objects, then asks for three collections while a soft reference lies unused. */
class Collect extends Probe {
    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 10_000; i++) sink = new Object();
        var soft = new SoftReference<>(new Object());
        for (int i = 0; i < 3; i++) {
            Thread.sleep(2);
            System.gc();
        }
        show("soft.kept", soft.get() == null ? 0 : 1);
        show("minor", minorCollections());
        show("full", fullCollections());
    }
}
