// The JDK's less common native libraries load, and get what they ask of the VM.
// @flags --add-opens=java.rmi/sun.rmi.transport=ALL-UNNAMED

import static support.Check.check;
import static support.Check.show;

import com.sun.security.auth.module.UnixSystem;
import java.lang.reflect.Method;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

public class JdkNativeLibraries {
    public static void main(String[] args) throws Throwable {
        Method age = Class.forName("sun.rmi.transport.GC").getDeclaredMethod("maxObjectInspectionAge");
        age.setAccessible(true);
        long start = System.nanoTime();
        System.gc();
        long millis = (Long) age.invoke(null);
        check("the age counts from the collection", millis <= (System.nanoTime() - start) / 1_000_000 + 1);

        show("jaas", new UnixSystem().getUid());
        try (SocketChannel channel = SocketChannel.open()) {
            show("extnet", channel.supportedOptions().stream().map(Object::toString).sorted().toList());
        }
        for (String name : new String[] {"prefs", "verify", "instrument"}) {
            System.loadLibrary(name);
        }
        String maps = Files.readString(Path.of("/proc/self/maps"));
        show("mapped", maps.contains("/libverify.so"), maps.contains("/libinstrument.so"));
    }
}
