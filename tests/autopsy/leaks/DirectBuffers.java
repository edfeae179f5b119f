import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Small slices keep whole direct buffers alive, while something else takes most of the heap. */
public class DirectBuffers {
    record Packet(ByteBuffer header) {}

    static final Deque<Packet> UNACKNOWLEDGED = new ArrayDeque<>();
    static final List<byte[]> INNOCENT = new ArrayList<>();

    public static void main(String[] args) {
        for (int i = 0; i < 5000; i++) {
            INNOCENT.add(new byte[1000]);
        }
        while (true) {
            UNACKNOWLEDGED.add(new Packet(ByteBuffer.allocateDirect(64 * 1024).slice(0, 16)));
        }
    }
}
