import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Makes each kind of access to a mapped file until it is hot, and again after truncating the file. */
public class Truncated {
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final int SIZE = 4096;
    static final ByteBuffer ZEROS = ByteBuffer.allocate(64);
    static long total;
    static double sum;

    public static void main(String[] args) throws Exception {
        Map<String, Consumer<ByteBuffer>> accesses = new TreeMap<>();
        accesses.put("getByte", buffer -> total += buffer.get(1));
        accesses.put("getChar", buffer -> total += buffer.getChar(2));
        accesses.put("getInt", buffer -> total = (int) total + buffer.getInt(4));
        accesses.put("getLong", buffer -> total += buffer.getLong(8));
        accesses.put("getDouble", buffer -> sum += buffer.getDouble(8));
        accesses.put("putByte", buffer -> buffer.put(1, (byte) 1));
        accesses.put("putShort", buffer -> buffer.putShort(2, (short) 2));
        accesses.put("putLong", buffer -> buffer.putLong(8, total));
        accesses.put("putDouble", buffer -> buffer.putDouble(8, sum * 2));
        accesses.put("putVolatile", buffer -> INTS.setVolatile(buffer, 16, 3));
        accesses.put("copy", buffer -> buffer.get(0, ZEROS.array()));
        accesses.put("swap", buffer -> buffer.duplicate().asIntBuffer().put(new int[32]));
        accesses.put("mismatch", buffer -> total += buffer.mismatch(ZEROS));
        if (System.getProperty("os.arch").equals("amd64")) {
            accesses.put("add", buffer -> total += (int) INTS.getAndAdd(buffer, 16, 1));
            accesses.put("compareAndSet", buffer -> INTS.compareAndSet(buffer, 16, 0, 1));
        }
        try (RandomAccessFile file = new RandomAccessFile(args[0], "rw")) {
            ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            buffer.order(ByteOrder.nativeOrder());
            for (var access : accesses.entrySet()) {
                repeat(access.getValue(), buffer, 30_000);
                file.setLength(0);
                try {
                    repeat(access.getValue(), buffer, Long.MAX_VALUE);
                } catch (InternalError e) {
                    if (!e.getMessage().contains("unsafe memory access")) throw e;
                }
                file.setLength(SIZE);
                buffer.put(0, (byte) 7);
                file.seek(0);
                if (file.read() != 7) throw new AssertionError("the mapping is broken by " + access.getKey());
            }
            waitForFlag(buffer, 1_000_000);
            file.setLength(0);
            try {
                waitForFlag(buffer, Long.MAX_VALUE);
            } catch (InternalError e) {
                System.out.println(e.getMessage());
            }
        }
    }

    static void repeat(Consumer<ByteBuffer> access, ByteBuffer buffer, long times) {
        for (long i = 0; i < times; i++) access.accept(buffer);
    }

    /** Once compiled, this loop makes no call. */
    static void waitForFlag(ByteBuffer buffer, long times) {
        for (long i = 0; i < times && (int) INTS.getVolatile(buffer, 64) == 0; i++) total++;
    }
}
