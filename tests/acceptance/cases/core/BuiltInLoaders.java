// The JDK's classes are the same whether the VM or the program asks the platform and application loaders, even at once.

import static support.Check.show;

import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;

public class BuiltInLoaders {
    static final ClassLoader APPLICATION = ClassLoader.getSystemClassLoader();

    interface Finder {
        Class<?> find(String name) throws ClassNotFoundException;
    }

    public static void main(String[] args) throws Exception {
        race("jdk.compiler", "com.sun.tools.javac.comp");
        race("java.sql", "java.sql");
        race("java.xml", "org.w3c.dom");
    }

    static void race(String module, String pack) throws Exception {
        List<String> names;
        var directory = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("modules", module, pack.replace('.', '/'));
        try (var files = Files.list(directory)) {
            names = files.map(file -> file.getFileName().toString()).filter(file -> file.endsWith(".class")).sorted()
                    .map(file -> pack + "." + file.replace(".class", "")).toList();
        }
        var barrier = new CyclicBarrier(2);
        var byProgram = new FutureTask<>(findAll(names, barrier, APPLICATION::loadClass));
        new Thread(byProgram).start();
        List<Class<?>> classes = findAll(names, barrier, name -> Class.forName(name, false, APPLICATION)).call();
        show(pack + " is the same both ways", classes.equals(byProgram.get()));
        show("domains", classes.stream().map(Class::getProtectionDomain).map(it -> it.getCodeSource()).distinct().toList());
        show("loaders", classes.stream().map(Class::getClassLoader).map(it -> it == null ? "boot" : it.getName()).distinct().toList());
        show("packages", classes.stream().map(Class::getPackage).distinct().toList());
        show("modules", classes.stream().map(Class::getModule).distinct().toList());
        try {
            show("found", Class.forName(pack + ".Missing", false, APPLICATION));
        } catch (ClassNotFoundException e) {
            show("missing", e.getMessage());
        }
    }

    static Callable<List<Class<?>>> findAll(List<String> names, CyclicBarrier barrier, Finder finder) {
        return () -> {
            List<Class<?>> classes = new ArrayList<>();
            for (String name : names) {
                if (classes.size() % 16 == 0) barrier.await();
                classes.add(finder.find(name));
            }
            return classes;
        };
    }
}
