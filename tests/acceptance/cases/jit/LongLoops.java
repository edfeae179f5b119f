// Counted loops that are too long to go without a safepoint do each turn once, up to the very end of their range.
// @flags -Xbatch

import static support.Check.show;

import java.util.function.IntToLongFunction;

public class LongLoops {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    static final int[] NUMBERS = new int[400_000];

    static void test(String name, IntToLongFunction loop) {
        long hash = 0;
        for (int round = 0; round < 240; round++) {
            // Some lengths are just beside a power of two.
            int turns = round < 200 ? 400 + round : round % 4 == 0 ? round % 3 : (1 << 18) + round - 230;
            hash = 31 * hash + loop.applyAsLong(turns);
        }
        show(name, hash);
    }

    public static void main(String[] args) {
        test("over an array", n -> {
            long sum = 0;
            for (int i = 0; i < n; i++) sum += NUMBERS[i] += i;
            return sum;
        });
        test("up to the greatest", n -> {
            long x = 0;
            for (int i = MAX - n; i < MAX; i++) x = 3 * x + i;
            return x;
        });
        test("down to the least", n -> {
            long x = 0;
            for (int i = MIN + 3 + 3 * n; i >= MIN + 3; i -= 3) x = 3 * x + i;
            return x;
        });
        test("tested last", n -> {
            int i = 0, x = 0;
            do x = 3 * x + (NUMBERS[i] ^= x);
            while (++i < n);
            return x + i;
        });
        test("long, with a second exit", n -> {
            long x = 0, i;
            for (i = 1L << 40; i <= (1L << 40) + n; i++) if ((x = 3 * x + i) % 100_003 == n % 8) break;
            return x + i;
        });
        test("empty", n -> {
            int i, count = 0;
            for (i = n; i > -n; i -= 11) count += n;
            return 31L * i + count;
        });
    }
}
