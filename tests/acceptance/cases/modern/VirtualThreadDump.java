// A thread dump shows what unmounted threads hold and wait for.
// @jdk 25

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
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

    public static void main(String[] args) throws Throwable {
        Object held = new Held(), awaited = new Awaited();
        CountDownLatch never = new CountDownLatch(1);
        start("v-holder", Thread.State.WAITING, () -> { synchronized (held) { never.await(); } });
        start("v-blocked", Thread.State.BLOCKED, () -> { synchronized (held) { never.countDown(); } });
        start("v-waiter", Thread.State.TIMED_WAITING, () -> { synchronized (awaited) { awaited.wait(1L << 40); } });
        System.gc();

        Path file = Files.createTempDirectory("dump").resolve("threads.txt");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Files.readString(file)
                .replaceAll("#\\d+ |@\\p{XDigit}+| \\d{4}-\\S+|\\(.*\\)|\\$\\d+", "")
                .transform(text -> java.util.Arrays.stream(text.split("\n\n")))
                .filter(entry -> entry.startsWith("\"v-"))
                .sorted()
                .forEach(System.out::println);
        Files.delete(file);
        Files.delete(file.getParent());
    }
}
