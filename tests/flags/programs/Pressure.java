import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.Inflater;

/** Puts the collector to the work that is named, and shows what the process took. */
class Pressure extends Probe {
    static final int MIB = 1 << 20;

    public static void main(String[] args) throws Exception {
        int mib = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "replace" -> replace(mib, 0);
            case "buffers" -> replace(mib, 256 << 10);
            case "blank" -> {
                sink = new byte[mib * MIB];
                Exhaust.main(new String[] {"direct"});
            }
            case "inflaters" -> {
                for (int i = 0; i < mib * 25; i++) sink = new Inflater();
            }
            case "classes" -> {
                grow(mib);
                for (int i = 0; i < 2 * DefineClasses.COUNT; i++) DefineClasses.another();
            }
            case "stack" -> {
                descend(2000 * mib);
                spike(100, Integer.parseInt(args[2]));
            }
            default -> spike(mib, Integer.parseInt(args[2]));
        }
        show("peak", status("VmHWM"));
    }

    /** Holds so much in small objects, and replaces all of it a few times over. */
    static void replace(int mib, int bufferSize) {
        Object[] held = new Object[mib * MIB / 1024];
        ByteBuffer[] buffers = new ByteBuffer[32];
        Random random = new Random(1);
        for (int i = 0; i < 4 * held.length; i++) {
            held[i < held.length ? i : random.nextInt(held.length)] = new byte[1000];
            if (bufferSize > 0 && i % 128 == 0) buffers[random.nextInt(32)] = ByteBuffer.allocateDirect(bufferSize);
        }
        sink = held;
    }

    /** Holds so much, drops it and sleeps until the process is small, for at most so many seconds. Then it grows again. */
    static void spike(int mib, int seconds) throws Exception {
        grow(mib);
        sink = null;
        long end = System.nanoTime() + seconds * 1_000_000_000L;
        while (System.nanoTime() < end && status("VmRSS") > 60 * MIB) Thread.sleep(250);
        show("idle", status("VmRSS"));
        grow(mib);
    }

    static long descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) * 31 + depth;
    }

    static void grow(int mib) {
        List<byte[]> held = new ArrayList<>();
        sink = held;
        while (held.size() < mib * 1024) held.add(new byte[1000]);
    }

    static long status(String name) throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith(name)).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }
}
