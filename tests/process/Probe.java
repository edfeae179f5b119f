import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;

/** Reports on what its first argument names. */
public class Probe {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "stdout" -> {
                System.out.println("lost");
                System.err.println(System.out.checkError());
            }
            case "ids" -> {
                var threads = Thread.getAllStackTraces().keySet();
                System.out.println(threads.size() - threads.stream().map(Thread::getId).distinct().count());
            }
            case "natives" -> callNatives(Class.forName(args[1]));
        }
    }

    /** Calls each static native method with nulls. */
    static void callNatives(Class<?> holder) throws Exception {
        for (Method method : holder.getDeclaredMethods()) {
            if (!Modifier.isNative(method.getModifiers())) continue;
            method.setAccessible(true);
            try {
                method.invoke(null, new Object[method.getParameterCount()]);
            } catch (InvocationTargetException e) {
                System.out.println(method.getName() + ": " + e.getCause().getMessage());
            }
        }
    }
}
