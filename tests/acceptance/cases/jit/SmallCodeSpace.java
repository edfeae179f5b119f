// More code gets hot than the code space holds, so some of it is dropped while the program goes on.
// @flags -XX:ReservedCodeCacheSize=3m -Xbatch
// @drop (?i)code ?cache|^ bounds=|total_blobs|compilation:|_count=|Compilation:

import static support.Check.check;
import static support.Check.show;

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class SmallCodeSpace {
    public static class Worker implements IntUnaryOperator {
        final int[] table = {3, 5, 7, 11, 13, 17, 19, 23};

        int mix(int x) {
            return table[x & 7] + x / table[x >>> 29];
        }

        @Override
        public int applyAsInt(int x) {
            x = mix(mix(mix(mix(mix(mix(x * 31) * 37) * 41) * 43) * 47) * 53);
            x = mix(mix(mix(mix(mix(mix(x * 59) * 61) * 67) * 71) * 73) * 79);
            return mix(mix(mix(mix(mix(mix(x * 83) * 89) * 97) * 101) * 103) * 107);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = SmallCodeSpace.class.getResourceAsStream("SmallCodeSpace$Worker.class")) {
            bytes = in.readAllBytes();
        }
        List<IntUnaryOperator> workers = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            workers.add((IntUnaryOperator) copy.getConstructor().newInstance());
        }
        for (int round = 0; round < 2; round++) {
            long sum = 0;
            for (IntUnaryOperator worker : workers) {
                for (int i = 0; i < 700; i++) sum += worker.applyAsInt(i);
            }
            show("sum", sum);
        }
        long used = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().startsWith("Code"))
                .mapToLong(pool -> pool.getUsage().getUsed())
                .sum();
        check("the code fits its space", used <= 3 << 20);
    }
}
