import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.function.IntUnaryOperator;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;

/** Makes the library hot. The first argument says where that is, or what to do afterwards. */
public class App {
    public static void main(String[] args) throws Exception {
        String mode = args.length == 0 ? "" : args[0];
        ClassLoader loader = switch (mode) {
            case "plugin" -> new URLClassLoader(new URL[] {Path.of("lib.jar").toUri().toURL()});
            case "nested" -> new Nested();
            default -> ClassLoader.getSystemClassLoader();
        };
        String[] names = {"Alpha", "Beta", "Gamma"};
        IntUnaryOperator[] operators = new IntUnaryOperator[names.length];
        for (int i = 0; i < names.length; i++) operators[i] = make(loader.loadClass(names[i]));
        System.out.println(sum(operators));
        if (mode.equals("inflate")) inflate("app.jar", "App.class");
        if (mode.equals("serve")) {
            System.out.println("ready");
            System.in.read();
        }
    }

    static IntUnaryOperator make(Class<?> type) throws ReflectiveOperationException {
        var constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return (IntUnaryOperator) constructor.newInstance();
    }

    static long sum(IntUnaryOperator... operators) {
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += operators[i % operators.length].applyAsInt(i);
        return sum;
    }

    /** Inflates an entry in small pieces, and stops if the inflater asks for more than the whole of it. */
    static void inflate(String jar, String name) throws IOException, DataFormatException {
        try (var zip = new ZipFile(jar)) {
            byte[] file = Files.readAllBytes(Path.of(jar));
            // The first mention is in the entry's own header, which has no extra field.
            int start = new String(file, StandardCharsets.ISO_8859_1).indexOf(name) + name.length();
            var inflater = new Inflater(true);
            inflater.setInput(file, start, (int) zip.getEntry(name).getCompressedSize());
            long size = 0;
            while (!inflater.finished() && !inflater.needsInput()) size += inflater.inflate(new byte[1024]);
            if (size != zip.getEntry(name).getSize()) throw new IOException("only " + size + " bytes");
        }
    }

    /** Reads lib.jar within outer.jar, and names it as Spring Boot's loader does. */
    static class Nested extends SecureClassLoader {
        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (var outer = new ZipFile("outer.jar");
                    var inner = new ZipInputStream(outer.getInputStream(outer.getEntry("lib.jar")))) {
                for (ZipEntry entry; (entry = inner.getNextEntry()) != null; ) {
                    if (!entry.getName().equals(name + ".class")) continue;
                    byte[] bytes = inner.readAllBytes();
                    URL url = URI.create("jar:" + Path.of("outer.jar").toUri() + "!/lib.jar!/").toURL();
                    return defineClass(name, bytes, 0, bytes.length, new CodeSource(url, (CodeSigner[]) null));
                }
                throw new ClassNotFoundException(name);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}

/** Another program on the same library. */
class Other {
    public static void main(String[] args) throws Exception { App.main(args); }
}
