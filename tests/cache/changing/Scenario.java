import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A hot method, and something about it that differs between runs. Every VM must print the same for it.
 *
 * <p>Two things can differ. One is a {@link #choice}. The other is a class with editions, which are named {@code X_0}
 * to {@code X_3}: the test installs one of them as {@code X_0}, and makes every class call it so.
 */
public abstract class Scenario {
    /** Enough for full code. */
    protected static final int STEPS = 9000;
    /** By this step, stored code has been installed if it can be. */
    protected static final int LATE = 600;

    private static final int MAX_FAILURES = 300;
    /** A journal knows nothing of classes that have been unloaded. */
    private static final List<ClassLoader> LOADERS = new ArrayList<>();

    /** The hot method. */
    protected abstract long step(int i) throws Throwable;

    /** What happens before the step, outside the hot method. */
    protected void before(int i) throws Throwable {}

    /** A number below {@code count}. Four turns in a row give each of them. */
    public static int choice(String name, int count) {
        int offset = (name.hashCode() ^ Integer.getInteger("shuffle")) * 0x9E3779B9 >>> 20;
        return (offset + Integer.getInteger("turn")) % count;
    }

    /** Makes an event part of the output, and so its place among the others. */
    public static int note(String event) {
        System.out.println(event);
        return event.length();
    }

    /** Makes an object without the caller's verification loading its class. */
    public final Object make(String name) throws ReflectiveOperationException {
        return make(getClass().getClassLoader(), name);
    }

    public static Object make(ClassLoader loader, String name) throws ReflectiveOperationException {
        var constructor = Class.forName(name, true, loader).getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    /** The arguments are the scenarios' names. */
    public static void main(String[] names) throws Exception {
        ClassLoader system = ClassLoader.getSystemClassLoader();
        for (String name : names) {
            note("== ".concat(name));
            ClassLoader loader = Boolean.getBoolean("isolated") ? new Loader(system) : system;
            ((Scenario) make(loader, name)).run();
        }
    }

    private void run() {
        long hash = 0;
        Class<?> previous = null;
        for (int i = 0, failures = 0; i < STEPS && failures < MAX_FAILURES; i++) {
            try {
                before(i);
                hash = 31 * hash + step(i);
            } catch (Throwable e) {
                failures++;
                hash += i;
                if (e.getClass() != previous) note(e.getClass().getName().concat(" at ").concat(Integer.toString(i)));
                previous = e.getClass();
            }
        }
        note(Long.toString(hash));
    }

    /** Defines its own copies of classes on the class path, and notes what it is asked for. */
    public static class Loader extends ClassLoader {
        /** Among the names, it lets the loader be unloaded. */
        public static final String MORTAL = "mortal";

        private final Set<String> own;

        /** With no names, it defines all the scenarios' classes. */
        public Loader(ClassLoader parent, String... own) {
            super(parent);
            this.own = Set.of(own);
            if (!this.own.contains(MORTAL)) LOADERS.add(this);
        }

        private boolean defines(String name) {
            return own.isEmpty() ? !name.contains(".") && !name.startsWith("Scenario") : own.contains(name);
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!defines(name)) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            note("load ".concat(name));
            try (InputStream file = getSystemResourceAsStream(name.concat(".class"))) {
                if (file == null) throw new ClassNotFoundException(name);
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
