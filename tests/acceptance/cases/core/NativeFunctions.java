// The JNI functions for each type and each way of passing arguments, and their errors.
// @flags -Xmx24m

import static support.Check.show;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.nio.ByteBuffer;
import java.util.Arrays;

public class NativeFunctions {
    static class Base {
        static int inherited = 7;

        String name() { return "base"; }
    }

    static class Values extends Base {
        boolean z = true; byte b = -2; char c = '\uFFF0'; short s = -4;
        int i = -5; long j = -6L << 40; float f = 7.5f; double d = -8.25;
        static boolean sz; static byte sb; static char sc; static short ss;
        static int si; static long sj; static float sf; static double sd;

        Values() {}

        Values(float f, byte b) { this.f = f; this.b = b; }

        @Override String name() { return "derived"; }

        boolean z(boolean x) { return !x; }
        byte b(byte x) { return (byte) (x - 1); }
        char c(char x) { return (char) (x - 1); }
        short s(short x) { return (short) (x - 1); }
        int i(int x) { return x - 1; }
        long j(long x) { return x - 1; }
        float f(float x) { return x - 1; }
        double d(double x) { return x - 1; }

        @Override public String toString() {
            return Arrays.asList(z, b, (int) c, s, i, j, f, d, sz, sb, (int) sc, ss, si, sj, sf, sd).toString();
        }
    }

    static class Defined {}

    static void many(int a, double b, long c, float d, Object e, double f, byte g, double h, char i, double j,
            short k, double l, boolean m, double n, int o, float p, long q, float r) {
        show("many", a, b, c, d, e, f, g, h, (int) i, j, k, l, m, n, o, p, q, r);
    }

    static void report(String label, Object value) {
        show(label, value instanceof Throwable ? value.getClass().getName() : value);
    }

    static void reportMessage(String label, Object thrown) { show(label, thrown); }

    static boolean holds(Object lock) { return Thread.holdsLock(lock); }

    static void describeThread() {
        Thread self = Thread.currentThread();
        show("attached", self.getName().startsWith("Thread-"), self.isDaemon(), self.getPriority(),
                self.getThreadGroup().getName());
    }

    static native void scalars(Values values);
    static native void arguments(Object text);
    static native void objects(Values values);
    static native Object[] arrays();
    static native void fill(int[] array, int rounds);
    static native void strings(String text);
    static native void references();
    static native void errors(Object[] strings);
    static native Member reflect(Member member, boolean isField);
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer onHeap);
    static native Class<?> define(ClassLoader loader, byte[] bytes);
    static native void monitors(Object lock);
    static native void register(boolean on);
    static native int registered(int x);
    static native int over_loaded(int[] x);
    static native int over_loaded(String x);
    static native boolean untidyBoolean();
    static synchronized native boolean locked();

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("NativeFunctions");
        Values values = new Values();
        scalars(values);
        show("scalars", values);
        arguments("text");
        objects(values);
        show("arrays", Arrays.deepToString(arrays()));
        criticalRegionsAgainstTheCollector();
        strings("a\0\u00e9\u20ac\uD83D\uDE00z");
        references();
        errors(new String[2]);

        Field field = Values.class.getDeclaredField("j");
        for (Member member : new Member[] {
                field, Values.class.getDeclaredMethod("name"), Values.class.getDeclaredConstructor()}) {
            show("reflected", reflect(member, member == field).equals(member));
        }
        ByteBuffer view = buffers(ByteBuffer.allocateDirect(8).put(3, (byte) 42), ByteBuffer.allocate(8));
        show("buffer", view.isDirect(), view.capacity(), view.get(0));

        ClassLoader loader = new ClassLoader(null) {};
        byte[] bytes = NativeFunctions.class.getResourceAsStream("NativeFunctions$Defined.class").readAllBytes();
        Class<?> defined = define(loader, bytes);
        show("defined", defined.getName(), defined.getClassLoader() == loader);

        Object lock = new Object();
        monitors(lock);
        synchronized (lock) {
            show("released by detaching");
        }
        show("by name", over_loaded(new int[0]), over_loaded(""), untidyBoolean(), locked());
        register(true);
        show("registered", registered(20));
        register(false);
        try {
            registered(20);
        } catch (UnsatisfiedLinkError e) {
            show("unregistered", e.getMessage(), e.getStackTrace()[0].getMethodName());
        }
    }

    static void criticalRegionsAgainstTheCollector() throws InterruptedException {
        Thread collector = new Thread(() -> {
            for (int n = 0; n < 10; n++) System.gc();
        });
        collector.start();
        boolean intact = true;
        do {
            int[] array = new int[10_000];
            fill(array, 20);
            for (int element : array) intact &= element == 20;
        } while (collector.isAlive());
        show("critical", intact);
    }
}
