// The refusals of reflection and method-handle lookup, and the corners of stack walking and access control.

import static support.Check.check;
import static support.Check.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.Permissions;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

@SuppressWarnings("removal")
public class ReflectionEdges {
    interface Shape {
        default String name() { return "shape"; }
        static String kind() { return "static"; }
        private String secret() { return "private"; }
    }

    static class Base implements Shape {
        int count;
        final String sealed() { return "final"; }
        @Override public String toString() { return "base"; }
    }

    static long widened(long value) { return value; }

    static void attempt(String label, Callable<Object> action) {
        try {
            show(label, action.call());
        } catch (Throwable e) {
            show(label, e.getClass().getName(), e.getCause() == null ? null : e.getCause().getClass().getName());
        }
    }

    static void arrays() {
        attempt("byte as double", () -> Array.getDouble(new byte[] {-3}, 0));
        attempt("char as short", () -> Array.getShort(new char[1], 0));
        attempt("boolean as int", () -> Array.getInt(new boolean[1], 0));
        attempt("reference as int", () -> Array.getInt(new Integer[] {1}, 0));
        attempt("past the end", () -> Array.get(new int[1], 1));
        attempt("no array", () -> Array.getLength(""));
        attempt("null into int[]", () -> { Array.set(new int[1], 0, null); return "stored"; });
        attempt("char into float[]", () -> { float[] a = {0}; Array.set(a, 0, 'a'); return a[0]; });
        attempt("wrong element", () -> { Array.set(new String[1], 0, 1); return "stored"; });
        attempt("void[]", () -> Array.newInstance(void.class, 1));
        attempt("negative", () -> Array.newInstance(int.class, 1, -1));
        attempt("256 dimensions", () -> Array.newInstance(int[].class, new int[255]));
        attempt("nested", () -> Array.newInstance(int[].class, 2, 3).getClass());
    }

    static void classes() {
        for (String name : List.of("", "java/lang/String", "[I", "[V", "[Ljava.lang.String;", "[Lnone;", "int", "a;"))
            attempt("forName " + name, () -> Class.forName(name));
        for (Class<?> c : List.of(int.class, int[].class, Shape[].class, Shape.class))
            show("shape", c, c.getModifiers(), c.getSuperclass(), Arrays.asList(c.getInterfaces()), c.getNestHost());
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        check("a boot proxy leaves no hole among the packages", !Arrays.asList(Package.getPackages()).contains(null));
        show("members", (Object[]) ReflectionEdges.class.getDeclaredClasses());
    }

    static void calls() throws Exception {
        Method widened = ReflectionEdges.class.getDeclaredMethod("widened", long.class);
        attempt("widen", () -> widened.invoke(null, 'a'));
        attempt("narrow", () -> widened.invoke(null, 1f));
        attempt("count", () -> widened.invoke(null));
        attempt("receiver", () -> Base.class.getMethod("name").invoke(""));
        attempt("polymorphic", () -> MethodHandle.class.getMethod("invokeExact", Object[].class)
                .invoke(MethodHandles.zero(int.class), (Object) new Object[0]));
    }

    static void lookups() {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType text = MethodType.methodType(String.class);
        for (Class<?> c : List.of(Base.class, Shape.class)) {
            for (String name : List.of("name", "kind", "secret", "sealed", "toString", "absent")) {
                String label = c.getSimpleName() + "." + name;
                attempt("virtual " + label, () -> lookup.revealDirect(lookup.findVirtual(c, name, text)));
                attempt("static " + label, () -> lookup.revealDirect(lookup.findStatic(c, name, text)));
            }
        }
        attempt("array clone", () -> lookup.findVirtual(int[].class, "clone", MethodType.methodType(Object.class)));
        attempt("of a primitive", () -> lookup.findVirtual(int.class, "toString", text));
        attempt("instance as static", () -> lookup.findStaticGetter(Base.class, "count", int.class));
        attempt("private elsewhere", () -> lookup.findGetter(String.class, "hash", int.class));
    }

    static long deep(int depth) {
        if (depth > 0) return deep(depth - 1);
        StackWalker walker = StackWalker.getInstance();
        // Each inner walk opens and closes while the outer one still has batches to fetch.
        return walker.walk(outer -> outer.filter(f -> walker.walk(inner -> inner.count()) > 100).count());
    }

    static boolean allowed() {
        try {
            AccessController.checkPermission(new RuntimePermission("exitVM"));
            return true;
        } catch (SecurityException e) {
            return false;
        }
    }

    static void privileges() {
        var nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, new Permissions())});
        PrivilegedAction<Boolean> action = ReflectionEdges::allowed;
        show("privileged", allowed(), AccessController.doPrivileged(action));
        boolean ever = false;
        for (int i = 0; i < 20_000; i++) ever |= AccessController.doPrivileged(action, nothing);
        check("a context limits a privileged action", !ever);
    }

    public static void main(String[] args) throws Throwable {
        arrays();
        classes();
        calls();
        lookups();
        show("frames", deep(100));
        privileges();
    }
}
