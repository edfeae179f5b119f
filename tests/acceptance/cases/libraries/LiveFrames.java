// Debugging libraries read a frame's locals and monitors through the JDK's internal LiveStackFrame.
// @flags --add-opens=java.base/java.lang=ALL-UNNAMED -Xbatch

import static support.Check.show;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

public class LiveFrames {
    static Object call(String type, String name, Object receiver) throws Exception {
        Method method = Class.forName("java.lang." + type).getDeclaredMethod(name);
        method.setAccessible(true);
        return method.invoke(receiver);
    }

    static long bits(Object slot) throws Exception {
        return (long) call("LiveStackFrame$PrimitiveSlot", "longValue", slot);
    }

    static void look() throws Exception {
        StackWalker walker = (StackWalker) call("LiveStackFrame", "getStackWalker", null);
        Object frame = walker.walk(all -> all.filter(f -> f.getMethodName().equals("hold")).findFirst()).get();
        System.gc();
        Object[] locals = (Object[]) call("LiveStackFrame", "getLocals", frame);
        show("locals", locals[0], (int) bits(locals[1]), bits(locals[3]), Double.longBitsToDouble(bits(locals[5])));
        show("monitors", List.of((Object[]) call("LiveStackFrame", "getMonitors", frame)));
    }

    interface Action {
        void run() throws Exception;
    }

    static Object sink;

    static double hold(List<String> list, int small, long large, double real, Action action) throws Exception {
        synchronized (list) {
            action.run();
        }
        sink = list;
        return small + large + real;
    }

    public static void main(String[] args) throws Exception {
        List<String> list = new ArrayList<>(List.of("held"));
        hold(list, -7, 1L << 40, 0.5, LiveFrames::look);
        Action[] idle = {() -> {}, () -> sink = null, () -> sink = args};
        for (int i = 0; i < 30_000; i++) hold(list, i, i, i, idle[i % 3]);
        hold(list, 9, -3L << 33, 2.25, LiveFrames::look);
    }
}
