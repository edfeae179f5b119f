import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Holds known amounts in several areas, and 4 MiB more of the heap for each line that it reads. */
public class Growing {
    static final int MIB = 1 << 20;
    static final List<byte[]> STEADY = new ArrayList<>();
    static final List<long[]> GROWING = new ArrayList<>();
    static ByteBuffer touched, mapped;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 160; i++) {
            STEADY.add(new byte[MIB / 16 - 16]);
        }
        touched = ByteBuffer.allocateDirect(12 * MIB);
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        unsafe.setMemory(unsafe.allocateMemory(64 * MIB), 6 * MIB, (byte) 1);
        try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped.bin"), new byte[3 * MIB]))) {
            mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, 3 * MIB).load();
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (System.out.println("ready"); input.readLine() != null; System.out.println("ready")) {
            for (int i = 0; i < 64; i++) {
                GROWING.add(new long[MIB / 128 - 2]);
            }
        }
    }
}
