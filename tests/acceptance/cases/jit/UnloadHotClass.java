// A class whose code was compiled, and inlined into a caller that lives on, can still be unloaded.

import static support.Check.gcUntil;
import static support.Check.show;

import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;

public class UnloadHotClass {
    public static class Plugin implements IntUnaryOperator {
        static final int[] TABLE = {3, 5, 7, 11};

        @Override
        public int applyAsInt(int i) {
            return TABLE[i & 3];
        }
    }

    static class Loader extends ClassLoader {
        IntUnaryOperator plugin() throws Exception {
            try (InputStream in = UnloadHotClass.class.getResourceAsStream("UnloadHotClass$Plugin.class")) {
                byte[] bytes = in.readAllBytes();
                return (IntUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    static long drive(IntUnaryOperator operator) {
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    static WeakReference<Object> usePlugin() throws Exception {
        Loader loader = new Loader();
        IntUnaryOperator plugin = loader.plugin();
        show("sums", drive(plugin), drive(plugin));
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 4; round++) {
            WeakReference<Object> loader = usePlugin();
            show("unloaded", gcUntil(() -> loader.refersTo(null)));
        }
    }
}
