import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import bench.Calls;
import bench.Calls.Operation;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Small reads and writes of files and loopback sockets, all on one thread: `Io OPERATION COUNT`. */
public class Io {
    static final Path FILE = Path.of("tmp", "data");
    static final byte[] RECORD = "0123456789abcdef".repeat(16).getBytes();

    static Operation streams() throws IOException {
        RandomAccessFile file = new RandomAccessFile(FILE.toFile(), "rw");
        FileOutputStream out = new FileOutputStream(file.getFD());
        FileInputStream in = new FileInputStream(file.getFD());
        byte[] buffer = new byte[RECORD.length];
        return i -> {
            file.seek((i & 255) * 256);
            out.write(RECORD);
            file.seek((i & 255) * 256);
            return in.read(buffer) + buffer[i & 255];
        };
    }

    static Operation channel() throws IOException {
        FileChannel channel = FileChannel.open(FILE, CREATE, READ, WRITE);
        ByteBuffer record = ByteBuffer.wrap(RECORD), buffer = ByteBuffer.allocateDirect(RECORD.length);
        return i -> channel.write(record.clear(), (i & 255) * 256)
                + channel.read(buffer.clear(), (i & 255) * 256)
                + buffer.get(i & 255);
    }

    static Operation files() throws IOException {
        Files.write(FILE, RECORD);
        return i -> Files.size(FILE) + Files.readAllBytes(FILE)[i & 255] + (FILE.toFile().isFile() ? 1 : 0);
    }

    static Operation sockets() throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort()), peer = server.accept();
        client.setTcpNoDelay(true);
        byte[] buffer = new byte[RECORD.length];
        return i -> {
            client.getOutputStream().write(RECORD);
            return peer.getInputStream().readNBytes(buffer, 0, buffer.length) + buffer[i & 255];
        };
    }

    static Operation selector() throws IOException {
        var server = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        SocketChannel client = SocketChannel.open(server.getLocalAddress()), peer = server.accept();
        client.setOption(StandardSocketOptions.TCP_NODELAY, true);
        Selector selector = Selector.open();
        peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        ByteBuffer record = ByteBuffer.wrap(RECORD), buffer = ByteBuffer.allocateDirect(RECORD.length);
        return i -> {
            client.write(record.clear());
            for (buffer.clear(); buffer.hasRemaining(); peer.read(buffer)) {
                selector.select();
                selector.selectedKeys().clear();
            }
            return buffer.get(i & 255);
        };
    }

    public static void main(String[] args) throws Exception {
        Calls.repeat(
                args,
                switch (args[0]) {
                    case "streams" -> streams();
                    case "channel" -> channel();
                    case "files" -> files();
                    case "sockets" -> sockets();
                    case "selector" -> selector();
                    default -> throw new IllegalArgumentException(args[0]);
                });
    }
}
