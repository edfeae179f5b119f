// Fills the heap, catches the error and goes on.
//
//   javac -d target/examples examples/HeapExhaustion.java
//   tenure -Xmx16m -cp target/examples HeapExhaustion
//
// Watch for two different messages: one for a full heap, one for an array that no heap could hold.
// Add -Xlog:gc to see the full collections that come before the first.

import java.util.ArrayList;
import java.util.List;

public class HeapExhaustion {
    public static void main(String[] args) {
        List<byte[]> kept = new ArrayList<>();
        try {
            while (true) kept.add(new byte[1024]);
        } catch (OutOfMemoryError e) {
            int count = kept.size();
            kept.clear(); // Printing needs heap too.
            System.out.println("kept " + count / 1024 + " MiB, then " + e);
        }

        try {
            kept.add(new byte[Integer.MAX_VALUE]);
        } catch (OutOfMemoryError e) {
            System.out.println("the longest array: " + e);
        }

        kept.add(new byte[8 << 20]);
        System.out.println("there is room for 8 MiB again");
    }
}
