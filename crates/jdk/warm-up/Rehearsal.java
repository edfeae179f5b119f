import java.io.BufferedReader;
import java.io.File;
import java.io.FileWriter;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.MessageFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Random;
import java.util.Scanner;
import java.util.ServiceLoader;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * What programs commonly ask of the class library next, the commonest first. A boot image has the classes that this
 * uses loaded and linked, but not initialised, so unlike {@code WarmUp} it may do anything that changes no file.
 *
 * <p>It uses only {@code java.base}, and is one class. After a change: {@code javac --release 17 -g:none *.java}, with JDK 17.
 */
public class Rehearsal {
    public static void main(String[] args) throws Exception {
        System.out.println(args.length + " arguments");
        System.out.printf("%s %d %.2f%n", "a", 1, 0.5);
        use(String.format(Locale.US, "%,d %8.3f", 1000, 0.5), System.getenv("HOME"), System.getProperty("user.dir"));
        files();
        resources();
        threads();
        reflection();
        values();
        time();
    }

    static void files() throws Exception {
        Path path = Path.of("/proc/self", "status").toAbsolutePath().normalize();
        use(Files.exists(path), Files.isDirectory(path.getParent()), Files.readAllLines(path), Files.readString(path));
        try (Stream<String> lines = Files.lines(path); Stream<Path> entries = Files.list(path.getParent())) {
            use(lines.count(), entries.count(), path.toUri(), path.toFile().getParentFile().listFiles());
        }
        try (PrintWriter writer = new PrintWriter(new FileWriter(new File("/dev/null")))) {
            writer.println(new Scanner("1 a").nextInt());
        }
        Files.writeString(Path.of("/dev/null"), "a");
    }

    static void resources() throws Exception {
        try (InputStream in = Rehearsal.class.getResource("/META-INF/MANIFEST.MF").openStream()) {
            use(new BufferedReader(new InputStreamReader(in)).readLine());
        }
        new Properties().load(new StringReader("a = 1"));
        use(ServiceLoader.load(Runnable.class).findFirst(), Object.class.getResourceAsStream("Object.class").readAllBytes());
    }

    static void threads() throws Exception {
        Thread thread = new Thread(() -> use(ThreadLocal.withInitial(Object::new).get()));
        thread.start();
        thread.join();
        ExecutorService pool = Executors.newFixedThreadPool(2);
        use(pool.submit(() -> 1).get(), CompletableFuture.supplyAsync(() -> 1, pool).thenApply(String::valueOf).join());
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
        Runtime.getRuntime().addShutdownHook(new Thread());
    }

    @Deprecated
    static void reflection() throws Exception {
        Method method = Rehearsal.class.getDeclaredMethod("reflection");
        use(method.getAnnotation(Deprecated.class).since(), List.class.getMethod("of", Object.class).getGenericReturnType());
        use(Rehearsal.class.getMethod("toString").invoke(Rehearsal.class.getConstructor().newInstance()));
        use(Integer.class.getField("SIZE").get(null), Rehearsal.class.getPackage(), Rehearsal.class.getProtectionDomain());
        Class<?>[] interfaces = {Runnable.class};
        ((Runnable) Proxy.newProxyInstance(Rehearsal.class.getClassLoader(), interfaces, (proxy, m, a) -> null)).run();
        new IllegalStateException(new Error()).printStackTrace(new PrintWriter(new StringWriter()));
    }

    static void values() {
        use(new BigDecimal("1.5").divide(BigDecimal.TEN, 2, RoundingMode.HALF_UP).toString(), Double.parseDouble("1.5"));
        use(new Random().nextInt(2), Math.random(), MessageFormat.format("{0} {1}", "a", 1), Long.parseLong("1"));
        use(new LinkedList<>(List.of(1)), new PriorityQueue<>(List.of(2, 1)), new CopyOnWriteArrayList<>(List.of(1)));
        use(new WeakHashMap<>().put("a", 1), new EnumMap<>(RoundingMode.class), EnumSet.allOf(RoundingMode.class));
    }

    static void time() {
        use(Instant.now().toString(), LocalDate.now().plusDays(1).toString(), LocalDate.parse("2000-01-01"));
        var zoned = Instant.parse("2000-01-01T00:00:00Z").atZone(ZoneId.of("America/New_York"));
        use(zoned.format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss")), Duration.between(zoned, zoned).toString());
    }

    static void use(Object... values) {}
}
