// Defines one class again and again, each time in a new loader, as frameworks that generate proxies do.
//
//   javac -d target/examples examples/GeneratedClasses.java
//   tenure -XX:MaxMetaspaceSize=16m -cp target/examples GeneratedClasses
//
// Watch the metaspace fill while the classes are kept. Once they are dropped, three times as many
// pass through it, since dead loaders are unloaded. Add -Xlog:gc to see the collections that do it.

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

public class GeneratedClasses {
    static final int BOUND = 100_000;

    static class Template {}

    static class Loader extends ClassLoader {
        Class<?> define(byte[] classFile) {
            return defineClass(null, classFile, 0, classFile.length);
        }
    }

    public static void main(String[] args) throws IOException {
        byte[] classFile;
        try (InputStream in = Template.class.getResourceAsStream("GeneratedClasses$Template.class")) {
            classFile = in.readAllBytes();
        }

        List<Class<?>> kept = new ArrayList<>();
        try {
            while (kept.size() < BOUND) kept.add(new Loader().define(classFile));
            System.out.println("no limit was reached: run this with -XX:MaxMetaspaceSize");
        } catch (OutOfMemoryError e) {
            int count = kept.size();
            kept.clear(); // Printing loads classes too.
            System.out.println("kept " + count + " classes, then " + e);

            for (int i = 0; i < 3 * count; i++) new Loader().define(classFile);
            System.out.println("dropped " + 3 * count + " classes");
        }
    }
}
