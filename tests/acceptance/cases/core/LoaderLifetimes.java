// A loader dies with its classes, and each way of using a class keeps it alive.

import static support.Check.check;
import static support.Check.gcUntil;
import static support.Check.show;

import support.Assembler;
import support.Loader;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;

public class LoaderLifetimes {
    interface Holder {
        Object hold(Class<?> type) throws Throwable;
    }

    static Class<?> fresh() {
        return new Loader()
                .define(
                        new Assembler("public Guest")
                                .constructor()
                                .method("public static fail ()V", "aconst_null, athrow"));
    }

    static Object failure(Class<?> type) throws Throwable {
        try {
            return type.getMethod("fail").invoke(null);
        } catch (InvocationTargetException e) {
            return e.getCause();
        }
    }

    static void keptBy(String label, Holder holder) throws Throwable {
        Class<?> type = fresh();
        WeakReference<Object> loader = new WeakReference<>(type.getClassLoader());
        Object held = holder.hold(type);
        type = null;
        System.gc();
        check(label + " keeps it", !loader.refersTo(null));
        if (held instanceof Throwable t) show("trace", t.getStackTrace()[0].getClassName());
        Reference.reachabilityFence(held);
        held = null;
        check(label + " lets it go", gcUntil(() -> loader.refersTo(null)));
    }

    public static void main(String[] args) throws Throwable {
        keptBy("an instance", type -> type.getConstructor().newInstance());
        keptBy("an array", type -> Array.newInstance(type, 0, 0));
        keptBy("a stack trace", LoaderLifetimes::failure);
        MethodType nothing = MethodType.methodType(void.class);
        keptBy("a handle", type -> MethodHandles.publicLookup().findStatic(type, "fail", nothing));
        long made = 0;
        for (int i = 0; i < 5_000; i++) {
            made += fresh().getConstructor().newInstance().getClass().getName().length();
            if (i % 1_000 == 0) System.gc();
        }
        show("made and dropped", made);
    }
}
