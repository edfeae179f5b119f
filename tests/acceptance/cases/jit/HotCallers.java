// A method that asks who called it gets the same answer once it has been inlined, by whatever route.

import static support.Check.show;
import static support.Check.warm;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

public class HotCallers {
    static final Method LOOKUP;

    static {
        try {
            LOOKUP = MethodHandles.class.getMethod("lookup");
        } catch (NoSuchMethodException e) {
            throw new AssertionError(e);
        }
    }

    private static int secret() {
        return 1;
    }

    static long attempt(Method method, boolean fromOutside) {
        try {
            return (int) (fromOutside ? CallerOutsider.invoke(method) : method.invoke(null));
        } catch (ReflectiveOperationException e) {
            return 1_000_000;
        }
    }

    public static void main(String[] args) throws Throwable {
        show("direct", warm(i -> MethodHandles.lookup().lookupClass() == HotCallers.class ? 1 : 0));
        show("inlined", warm(i -> CallerOutsider.self() == CallerOutsider.class ? 1 : 0));
        show("by reflection", warm(i -> CallerOutsider.selfByReflection() == CallerOutsider.class ? 1 : 0));
        Method secret = HotCallers.class.getDeclaredMethod("secret");
        show("access", warm(i -> attempt(secret, i % 100 == 0)));
    }
}

class CallerOutsider {
    static Class<?> self() {
        return MethodHandles.lookup().lookupClass();
    }

    static Class<?> selfByReflection() {
        try {
            return ((MethodHandles.Lookup) invoke(HotCallers.LOOKUP)).lookupClass();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object invoke(Method method) throws ReflectiveOperationException {
        return method.invoke(null);
    }
}
