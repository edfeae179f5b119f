import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

/** Prints all that a program can learn of how it was started. */
public class Sees {
    public static class Loader extends ClassLoader {
        public Loader(ClassLoader parent) {
            super(parent);
        }
    }

    public static void main(String[] args) throws Exception {
        int firstHash = new Object().hashCode();
        // Programs set these for themselves, before the library reads them.
        System.setProperty("java.util.Arrays.useLegacyMergeSort", "true");
        System.setProperty("java.locale.providers", "SPI,CLDR");
        System.setProperty("file.encoding", "UTF-16");

        show("threads", Sees::threads);
        show("first hash", () -> firstHash);
        show("arguments", () -> List.of(args));
        show("properties", () -> new TreeMap<>(System.getProperties()));
        show("environment", () -> new TreeMap<>(System.getenv()).headMap("TENURE_CACHE"));
        show("directory", () -> List.of(new File("f").getAbsolutePath(), Path.of("").toAbsolutePath()));
        show("temporary file", () -> {
            File file = File.createTempFile("sees", "");
            return file.delete() + " " + file.getParent();
        });
        show("locales", () -> List.of(Locale.getDefault(), Locale.getDefault(Locale.Category.FORMAT)));
        show("formatted", () -> String.format("%,.2f", 12345.678) + " TITLE".toLowerCase());
        show("charset", () -> Charset.defaultCharset() + " " + Arrays.toString("\u00e9".getBytes()));
        show("zone", () -> TimeZone.getDefault().getID());
        show("processors", () -> List.of(Runtime.getRuntime().availableProcessors()));
        show("processors of maps", () -> field(ConcurrentHashMap.class, "NCPU", null));
        show("soft clock", () -> field(SoftReference.class, "clock", null));
        show("appends", () -> field(FileDescriptor.class, "append", FileDescriptor.out));
        show("heap", () -> Runtime.getRuntime().maxMemory());
        show("direct memory", () -> ByteBuffer.allocateDirect(3 << 20).capacity());
        show("cached box", () -> Integer.valueOf(500) == Integer.valueOf(500));
        show("assertions", () -> List.of(Sees.class.desiredAssertionStatus(), List.class.desiredAssertionStatus()));
        show("system loader", () -> ClassLoader.getSystemClassLoader().getClass());
        show("context loader", () -> Thread.currentThread().getContextClassLoader().getClass());
        show("resource", () -> ClassLoader.getSystemResource("Sees.class"));
        show("modules", () -> new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName).toList()));
        Module base = Object.class.getModule(), own = Sees.class.getModule();
        show("access", () -> List.of(base.isOpen("java.lang", own), base.isExported("sun.nio.ch", own)));
        show("inconsistent sort", Sees::sortInconsistently);
        show("input", () -> new String(System.in.readAllBytes()));
        show("options", () -> ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.out.println("out \u00e9\u20ac");
        System.err.println("err \u00e9\u20ac");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
    }

    static void show(String label, Callable<Object> value) throws Exception {
        Object shown;
        try {
            shown = value.call();
        } catch (Exception | OutOfMemoryError e) {
            shown = e.getClass();
        }
        new FileOutputStream(FileDescriptor.out).write((label + ": " + shown + "\n").getBytes("UTF-8"));
    }

    static Object field(Class<?> type, String name, Object holder) throws Exception {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(holder);
    }

    @SuppressWarnings("deprecation")
    static Object threads() {
        TreeSet<String> all = new TreeSet<>();
        for (Thread t : Thread.getAllStackTraces().keySet()) {
            ThreadGroup group = t.getThreadGroup();
            all.add(List.of(t.getId(), t.getName(), t.isDaemon(), t.getPriority(), group.getName(), group.activeCount()) + "");
        }
        Thread next = new Thread();
        return all + " " + next.getId() + " " + next.getName();
    }

    /** Only the legacy sort puts up with this comparator. */
    static Object sortInconsistently() {
        List<Integer> numbers = new ArrayList<>();
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) numbers.add(i);
        Comparator<Integer> fickle = (a, b) -> random.nextInt(3) - 1;
        numbers.sort(fickle);
        return numbers.hashCode();
    }
}
