// Allocates direct buffers, first keeping them and then dropping them.
//
//   javac -d target/examples examples/DirectBuffers.java
//   tenure -Xmx16m -XX:MaxDirectMemorySize=32m -cp target/examples DirectBuffers
//   tenure -Xmx16m -cp target/examples DirectBuffers
//
// Watch the first run keep twice as much as the heap could hold. In the second, the limit is the
// heap's maximum. Dropped buffers never run out: their memory is freed when they are collected.

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

public class DirectBuffers {
    static final int MIB = 1 << 20;

    public static void main(String[] args) {
        List<ByteBuffer> kept = new ArrayList<>();
        try {
            while (true) kept.add(ByteBuffer.allocateDirect(MIB));
        } catch (OutOfMemoryError e) {
            System.out.println("kept " + kept.size() + " MiB, then " + e);
        }

        kept.clear();
        for (int i = 0; i < 100; i++) ByteBuffer.allocateDirect(MIB);
        System.out.println("dropped 100 MiB");
    }
}
