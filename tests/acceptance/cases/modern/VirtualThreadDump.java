// A thread dump shows what unmounted threads hold and wait for, and where mounted ones are.
// @jdk 25

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import javax.management.JMException;
import javax.management.ObjectName;
import support.Check;

public class VirtualThreadDump {
    static class Held {}

    static class Awaited {}

    static void start(String name, Thread.State state, Check.Action action) throws InterruptedException {
        Thread thread =
                Thread.ofVirtual()
                        .name(name)
                        .start(
                                () -> {
                                    try {
                                        action.run();
                                    } catch (Throwable t) {
                                        throw new AssertionError(t);
                                    }
                                });
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void holding(Object lock, Check.Action action) throws Throwable {
        synchronized (lock) {
            action.run();
        }
    }

    static String threadPrint() {
        try {
            ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            Object[] arguments = {new String[0]};
            String[] types = {String[].class.getName()};
            return (String)
                    ManagementFactory.getPlatformMBeanServer()
                            .invoke(commands, "threadPrint", arguments, types);
        } catch (JMException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        Object held = new Held(), awaited = new Awaited();
        CountDownLatch never = new CountDownLatch(1);
        start("v-holder", Thread.State.WAITING, () -> holding(held, never::await));
        start("v-blocked", Thread.State.BLOCKED, () -> holding(held, never::countDown));
        Check.Action waitLong = () -> awaited.wait(1L << 40);
        start("v-waiter", Thread.State.TIMED_WAITING, () -> holding(awaited, waitLong));
        System.gc();

        Path file = Files.createTempDirectory("dump").resolve("threads.txt");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Files.readString(file)
                .replaceAll("#\\d+ |@\\p{XDigit}+| \\d{4}-\\S+|\\(.*\\)|\\$\\d+", "")
                .transform(text -> Arrays.stream(text.split("\n\n")))
                .filter(entry -> entry.startsWith("\"v-"))
                .sorted()
                .forEach(System.out::println);
        Files.delete(file);
        Files.delete(file.getParent());

        String[] printed = new String[1];
        Thread printer = Thread.startVirtualThread(() -> printed[0] = threadPrint());
        printer.join();
        String id = " virtual thread #" + printer.threadId();
        String order = "(?s).*Carrying" + id + ".*runContinuation.*Mounted" + id + ".*threadPrint.*";
        Check.check("a mounted thread is under its carrier", printed[0].matches(order));
    }
}
