// Interns strings, first dropping them and then keeping them.
//
//   javac -d target/examples examples/EndlessInterning.java
//   tenure -Xmx16m -cp target/examples EndlessInterning
//
// Watch the first loop intern more than the heap could hold, because the string table is weak. The
// second ends in "Java heap space", where older textbooks have "PermGen space".

import java.util.ArrayList;
import java.util.List;

public class EndlessInterning {
    public static void main(String[] args) {
        int dropped = 0;
        while (dropped < 1_000_000) Integer.toString(dropped++).intern();
        System.out.println("dropped " + dropped + " interned strings");

        List<String> kept = new ArrayList<>();
        try {
            while (true) kept.add(Integer.toString(kept.size()).intern());
        } catch (OutOfMemoryError e) {
            int count = kept.size();
            kept = null; // Printing needs heap too.
            System.out.println("kept " + count + " interned strings, then " + e);
        }
    }
}
