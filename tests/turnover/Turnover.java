import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Makes and drops classes or threads, and fails if the process grows meanwhile:
 * `Turnover loaders|hidden|threads COUNT`. It prints the resident size after each tenth.
 */
public class Turnover {
    /** The second half may peak this far above the first. */
    static final double SLACK = 1.15;

    public static class Guest implements Runnable {
        static Object last;

        @Override
        public void run() {
            last = new int[] {"a literal".length()};
        }
    }

    static final class GuestLoader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static long residentKib() throws Exception {
        for (String line : Files.readAllLines(Path.of("/proc/self/status")))
            if (line.startsWith("VmRSS:")) return Long.parseLong(line.replaceAll("\\D", ""));
        throw new IllegalStateException("no VmRSS");
    }

    static void use(Class<?> guest) throws Exception {
        ((Runnable) guest.getConstructor().newInstance()).run();
    }

    static void once(String kind, byte[] guest) throws Exception {
        switch (kind) {
            case "loaders" -> use(new GuestLoader().define(guest));
            case "hidden" -> use(MethodHandles.lookup().defineHiddenClass(guest, true).lookupClass());
            case "threads" -> {
                Thread thread = new Thread(new Guest());
                thread.start();
                thread.join();
            }
            default -> throw new IllegalArgumentException(kind);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] guest;
        try (InputStream in = Turnover.class.getResourceAsStream("Turnover$Guest.class")) {
            guest = in.readAllBytes();
        }
        long[] peaks = new long[2];
        int step = Integer.parseInt(args[1]) / 100;
        for (int percent = 1; percent <= 100; percent++) {
            for (int i = 0; i < step; i++) once(args[0], guest);
            int half = percent <= 50 ? 0 : 1;
            long resident = residentKib();
            peaks[half] = Math.max(peaks[half], resident);
            if (percent % 10 == 0) System.out.print(resident / 1024 + " ");
        }
        System.out.println("MiB; peaks " + peaks[0] / 1024 + " and " + peaks[1] / 1024);
        if (peaks[1] > peaks[0] * SLACK) throw new AssertionError("the process grows");
    }
}
