import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Counts full collections while classes are kept, and then while each is dropped at once. */
class DefineClasses extends Probe {
    static final int COUNT = 24_000;
    static final byte[] SMALL;

    static {
        try (var in = DefineClasses.class.getResourceAsStream("Small.class")) {
            SMALL = in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Class<?> another() {
        return new ClassLoader() {
            Class<?> small = defineClass(null, SMALL, 0, SMALL.length);
        }.small;
    }

    public static void main(String[] args) {
        long before = fullCollections();
        List<Class<?>> kept = new ArrayList<>();
        while (kept.size() < COUNT) kept.add(another());
        show("growing", fullCollections() - before);

        kept.clear();
        System.gc();
        before = fullCollections();
        for (int i = 0; i < COUNT; i++) another();
        show("churning", fullCollections() - before);
    }
}
