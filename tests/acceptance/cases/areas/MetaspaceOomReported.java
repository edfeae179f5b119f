// A full metaspace does not keep a program from printing the error, and maxMemory never changes.
// @flags -XX:MaxMetaspaceSize=12m -Xmx32m
// @exit 1
// @stderr Exception in thread "main" java.lang.OutOfMemoryError: Metaspace

import support.Assembler;
import support.Loader;

import java.util.ArrayList;
import java.util.List;

public class MetaspaceOomReported {
    static final List<Object> held = new ArrayList<>();

    public static void main(String[] args) {
        long max = Runtime.getRuntime().maxMemory();
        boolean steady = true;
        try {
            while (true) held.add(new byte[100_000]);
        } catch (OutOfMemoryError e) {
            steady = Runtime.getRuntime().maxMemory() == max;
            held.clear();
        }
        byte[] bytes = new Assembler("public Guest").constructor().bytes();
        try {
            while (true) held.add(new Loader().define(bytes));
        } catch (OutOfMemoryError e) {
            System.out.println(steady);
            System.out.println(e.getMessage());
            throw e;
        }
    }
}
