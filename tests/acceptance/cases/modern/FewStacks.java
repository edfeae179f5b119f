// With too little address space for a stack each, every virtual thread still runs.
// @jdk 21
// @ulimit -v 8000000
// @flags -Xmx64m

import static support.Check.show;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

public class FewStacks {
    public static void main(String[] args) throws Throwable {
        CountDownLatch started = new CountDownLatch(5000);
        LongAdder ended = new LongAdder();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 5000; i++)
                executor.execute(
                        () -> {
                            started.countDown();
                            for (int turn = 0; turn < 200 && started.getCount() > 0; turn++)
                                Thread.yield();
                            ended.increment();
                        });
        }
        show("ended", ended);
    }
}
