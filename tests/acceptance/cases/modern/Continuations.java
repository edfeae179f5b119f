// The library's own continuations, which some frameworks use: nesting, exceptions, pinning and traces.
// @jdk 21
// @flags --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED

import static support.Check.frames;
import static support.Check.message;
import static support.Check.show;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

public class Continuations {
    static final String PACKAGE = "jdk.internal.vm.";

    static Object make(String type, Object... arguments) {
        try {
            return Class.forName(PACKAGE + type).getConstructors()[0].newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object call(Object receiver, String name, Object... arguments) {
        try {
            for (Method method : Class.forName(PACKAGE + "Continuation").getMethods())
                if (method.getName().equals(name) && method.getParameterCount() == arguments.length)
                    return method.invoke(receiver, arguments);
            throw new NoSuchMethodException(name);
        } catch (InvocationTargetException e) {
            throw (RuntimeException) e.getCause();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final Object OUTER = make("ContinuationScope", "outer"), INNER = make("ContinuationScope", "inner");

    static void innerBody() {
        show("inside", frames(new Throwable()));
        call(null, "yield", INNER);
        call(null, "yield", OUTER);
        call(null, "pin");
        show("pinned", call(null, "isPinned", INNER));
        message("yield", () -> call(null, "yield", INNER));
        call(null, "unpin");
        message("unpin", () -> call(null, "unpin"));
        throw new ArithmeticException("from inside");
    }

    static void outerBody() {
        Object inner = make("Continuation", INNER, (Runnable) Continuations::innerBody);
        call(inner, "run");
        show("inner done", call(inner, "isDone"));
        call(inner, "run");
    }

    public static void main(String[] args) throws Throwable {
        Object outer = make("Continuation", OUTER, (Runnable) Continuations::outerBody);
        call(outer, "run");
        System.gc();
        StackTraceElement[] trace = (StackTraceElement[]) call(outer, "getStackTrace");
        show("parked", Arrays.stream(trace).map(e -> e.getMethodName()).filter(n -> n.endsWith("Body")).toList());
        Thread other = new Thread(() -> message("on another thread", () -> call(outer, "run")));
        other.start();
        other.join();
        show("outer done", call(outer, "isDone"));
    }
}
