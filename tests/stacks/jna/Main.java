import com.sun.jna.Callback;
import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.ptr.LongByReference;
import java.util.Arrays;
import java.util.Random;

public class Main {
    public interface Order extends Callback {
        int compare(Pointer a, Pointer b);
    }

    public interface Start extends Callback {
        Pointer run(Pointer argument);
    }

    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue {
        public int quotient, remainder;
    }

    public interface C extends Library {
        void qsort(Pointer base, long count, long size, Order order);

        Division div(int a, int b);

        int snprintf(byte[] buffer, long size, String format, Object... arguments);

        int close(int descriptor) throws LastErrorException;

        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);

        int pthread_join(long thread, Pointer result);
    }

    static native long strlen(String text);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        int[] numbers = new Random(1).ints(20_000).toArray();
        Memory memory = new Memory(4L * numbers.length);
        memory.write(0, numbers, 0, numbers.length);
        c.qsort(memory, numbers.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        System.out.println("sorted " + Arrays.hashCode(memory.getIntArray(0, numbers.length)));

        Division division = c.div(17, 5);
        byte[] text = new byte[40];
        c.snprintf(text, text.length, "%d %s %.2f", division.quotient, "and", (double) division.remainder);
        System.out.println(Native.toString(text));
        try {
            c.close(-1);
        } catch (LastErrorException e) {
            System.out.println("errno " + e.getErrorCode());
        }

        Start start = argument -> {
            System.out.println("in a C thread of group " + Thread.currentThread().getThreadGroup().getName());
            return null;
        };
        LongByReference thread = new LongByReference();
        c.pthread_create(thread, null, start, null);
        c.pthread_join(thread.getValue(), null);
        java.lang.ref.Reference.reachabilityFence(start);

        Native.register("c");
        long length = 0;
        for (int i = 0; i < 500_000; i++) length += strlen("n" + i);
        System.out.println("length " + length);
    }
}
