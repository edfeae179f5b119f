// C code blocks with an array in hand, until another thread lets it go. That thread first needs safepoints, and
// goes on running while a third waits to collect.
// @flags -Xmn64m -Xms128m
// @drop GC locker is held

import static support.Check.show;
import static support.Check.start;

import java.lang.management.ManagementFactory;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import support.Check.Action;

public class CriticalRegions {
    static native void hold(int[] first, int[] second);

    static native boolean isInside();

    static native void release();

    static volatile boolean collects;

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("CriticalRegions");
        release();
        collectDuringRegion(System::gc);
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        server.getMBeanInfo(commands);
        Object[] noWords = {new String[0]};
        String[] signature = {String[].class.getName()};
        collectDuringRegion(() -> server.invoke(commands, "gcClassHistogram", noWords, signature));
    }

    static void collectDuringRegion(Action collection) throws Throwable {
        collects = false;
        int[] first = new int[1], second = new int[1];
        Thread collector =
                start(
                        () -> {
                            while (!collects) Thread.sleep(1);
                            collection.run();
                        });
        Thread holder = start(() -> hold(first, second));
        while (!isInside()) Thread.sleep(1);
        String top = Thread.getAllStackTraces().get(holder)[0].getMethodName();
        collects = true;
        Thread.sleep(100);
        release();
        holder.join();
        collector.join();
        show("held", top, first, second);
    }
}
