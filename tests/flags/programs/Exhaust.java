import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Fills the area that is named, and shows how many bytes, or classes, it held. A second word leaves the heap's
 * error uncaught. */
class Exhaust extends Probe {
    static final int BLOCK = 64 << 10;

    public static void main(String[] args) {
        if (args[0].equals("dropped")) {
            long made = 0;
            for (int i = 0; i < 400; i++) made += ByteBuffer.allocateDirect(BLOCK).capacity();
            show("held", made);
            return;
        }
        List<Object> held = new ArrayList<>();
        while (args.length > 1) held.add(new byte[BLOCK]);
        try {
            while (held.size() < 100_000) {
                held.add(switch (args[0]) {
                    case "heap" -> new byte[BLOCK];
                    case "direct" -> ByteBuffer.allocateDirect(BLOCK);
                    case "unsafe" -> UNSAFE.allocateMemory(BLOCK);
                    case "thread" -> startWithImpossibleStack();
                    default -> DefineClasses.another();
                });
            }
        } catch (OutOfMemoryError e) {
            long count = held.size();
            held.clear();
            show("held", args[0].equals("metaspace") ? count : count * BLOCK);
        }
    }

    static Thread startWithImpossibleStack() {
        Thread thread = new Thread(null, null, "huge", 1L << 50);
        thread.start();
        return thread;
    }
}
