import bench.Calls;

/** Calls through JNI: `Jni OPERATION COUNT`. */
public class Jni {
    int total;

    static native int add(int a, int b);

    static native long wide(Object a, int b, Object c, long d, double e, int f, Object g, int h);

    static native int copy(byte[] from, byte[] to);

    static native String tail(String text);

    native int accumulate(int addend);

    native long callBack(int count);

    int step(int i, long sum) {
        return i ^ (int) sum & 15;
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("jni");
        Jni jni = new Jni();
        byte[] from = "0123456789".repeat(10).getBytes(), to = new byte[64];
        String text = "select name, price from items where id = ?";
        Calls.repeat(
                args,
                switch (args[0]) {
                    case "plain" -> i -> add(i, 3);
                    case "wide" -> i -> wide(from, i, null, 5, 2.5, i, text, 1);
                    case "fields" -> jni::accumulate;
                    case "arrays" -> i -> copy(from, to);
                    case "strings" -> i -> tail(text).length();
                    case "upcalls" -> i -> jni.callBack(100);
                    default -> throw new IllegalArgumentException(args[0]);
                });
    }
}
