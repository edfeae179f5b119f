package bench;

/** Repeats one small operation, as many times in each iteration as the second argument says. */
public final class Calls {
    public interface Operation {
        long run(int index) throws Throwable;
    }

    private Calls() {}

    public static void repeat(String[] args, Operation operation) throws Exception {
        int count = Integer.parseInt(args[1]);
        Steady.repeat(iteration -> sum(operation, count));
    }

    private static long sum(Operation operation, int count) {
        try {
            long sum = 0;
            for (int i = 0; i < count; i++) sum += operation.run(i);
            return sum;
        } catch (Throwable thrown) {
            throw new IllegalStateException(thrown);
        }
    }
}
