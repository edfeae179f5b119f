package support;

import java.util.Random;

/** Runs random cases often enough to be compiled, and shows one sum of their results and exceptions. */
public final class Trials {
    public interface Trial {
        long run(Random random) throws Exception;
    }

    private Trials() {}

    public static void trial(String name, int rounds, Trial trial) {
        Random random = new Random(1);
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                sum = sum * 31 + trial.run(random);
            } catch (Exception e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        Check.show(name, sum);
    }

    public static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Mostly short, and now and then up to the limit. */
    public static int length(Random random, int limit) {
        return random.nextInt(random.nextInt(8) == 0 ? limit : Math.min(limit, 100));
    }
}
