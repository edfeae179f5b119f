import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Each request adds to its pooled thread's context, which nothing clears. The error arrives as a cause. */
public class ThreadLocals {
    static class RequestContext {
        final List<long[]> auditTrail = new ArrayList<>();
    }

    static final ThreadLocal<RequestContext> CONTEXT = ThreadLocal.withInitial(RequestContext::new);

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        try {
            while (true) {
                pool.submit(() -> CONTEXT.get().auditTrail.add(new long[1000])).get();
            }
        } finally {
            pool.shutdownNow();
        }
    }
}
