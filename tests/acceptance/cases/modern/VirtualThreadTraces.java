// A virtual thread's frames are its own, and its carrier's are the carrier's, whoever asks.
// @jdk 21
// @flags -Djdk.virtualThreadScheduler.parallelism=1

import static support.Check.check;
import static support.Check.show;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

public class VirtualThreadTraces {
    static volatile int stage;

    static List<String> names(Stream<StackTraceElement> trace) {
        return trace.map(e -> e.getClassName() + "." + e.getMethodName()).toList();
    }

    static int depth(int n) {
        try {
            return depth(n + 1);
        } catch (StackOverflowError e) {
            return n;
        }
    }

    static void body() {
        show("thrown", names(Arrays.stream(new Throwable().getStackTrace())));
        show("walked", StackWalker.getInstance().<Object>walk(s -> names(s.map(f -> f.toStackTraceElement()))));
        check("deep enough", depth(0) > 2000);
        stage = 1;
        while (stage == 1) {}
        while (stage == 2) LockSupport.park();
    }

    public static void main(String[] args) throws Throwable {
        Thread thread = Thread.ofVirtual().unstarted(VirtualThreadTraces::body);
        show("new", thread.getStackTrace().length);
        thread.start();
        while (stage == 0) Thread.sleep(1);
        show("mounted", names(Arrays.stream(thread.getStackTrace())));
        Thread.getAllStackTraces()
                .forEach(
                        (other, trace) -> {
                            if (other.getName().endsWith("worker-1"))
                                show("carrier", names(Arrays.stream(trace).limit(2)));
                        });
        stage = 2;
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        show("parked", names(Arrays.stream(thread.getStackTrace())));
        stage = 3;
        LockSupport.unpark(thread);
        thread.join();
        show("ended", thread.getStackTrace().length);
    }
}
