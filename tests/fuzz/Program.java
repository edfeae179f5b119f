import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * What each random program extends: its data, and the rounds in which it is run.
 *
 * <p>Most rounds are calm, so that the compiler speculates. Then come storms, in which arrays are short, null or the
 * same, receivers have new classes, and branches go where they never went.
 */
abstract class Program {
    /** The most that a calm round adds to a counter or takes from it. The generator knows it too. */
    static final int SLACK = 8;

    private static final int POOL_SIZE = 4096;
    private static final int[] EXTREMES = {Integer.MIN_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE - 3, -1, 0, 1 << 16};
    private static final double[] ODD_DOUBLES = {Double.NaN, -0.0, 0.0, 1e19, -1e19, 0x1p31, -0x1p31, 0x1p63, 1 / 0.0};
    private static final Object[] POOLS = pools();

    static int staticInt;
    static long staticLong;

    byte[] byteA, byteB, byteC;
    short[] shortA, shortB, shortC;
    char[] charA, charB, charC;
    int[] intA, intB, intC;
    long[] longA, longB, longC;
    float[] floatA, floatB, floatC;
    double[] doubleA, doubleB, doubleC;
    final Shape[] shapes = new Shape[4];
    final int[][] rows = new int[4][];

    int fieldInt;
    long fieldLong;
    double fieldDouble;
    volatile int volatileInt;
    Box kept;
    Object escaped;

    /** In calm rounds, {@code count} is at most the size and {@code offset} at most the slack. */
    int round, count, offset;
    /** {@code flag} changes all the time, and {@code rare} holds only in storms. */
    boolean flag, rare;
    long hash;

    private final int size, rounds, kinds;
    private final Object[][] arrays = new Object[POOLS.length][3];
    private SplittableRandom random;
    private int habits, firstStorm;

    /** {@code kinds} has a bit for each element type whose arrays the program uses. */
    Program(int size, int rounds, int kinds) {
        this.size = size;
        this.rounds = rounds;
        this.kinds = kinds;
    }

    /** Runs one round, or several by way of {@link #staysInMethod}. */
    abstract void body();

    public static void main(String[] args) throws ReflectiveOperationException {
        for (long seed = Long.parseLong(args[0]); seed < Long.parseLong(args[1]); seed++) {
            Program program = (Program) Class.forName("P" + seed).getDeclaredConstructor().newInstance();
            System.out.print("= " + seed + " " + program.run(seed) + "\n");
        }
    }

    private long run(long seed) {
        random = new SplittableRandom(seed);
        habits = random.nextInt();
        firstStorm = random.nextInt(4) == 0 ? 0 : rounds * 2 / 3;
        staticLong = staticInt = 0;
        for (int kind = 0; kind < arrays.length; kind++) {
            for (int n = 0; n < 3; n++) {
                arrays[kind][n] = newArray(kind, length());
            }
        }
        for (startRound(); round < rounds; nextRound()) {
            try {
                body();
            } catch (RuntimeException e) {
                note(e);
            }
        }
        return hash;
    }

    /** Goes on to the next round without a return for the first half, which takes on-stack replacement. */
    final boolean staysInMethod() {
        if (round >= rounds / 2) {
            return false;
        }
        nextRound();
        return true;
    }

    final void mix(long value) {
        hash = (hash ^ hash >>> 29) * 0x9E3779B97F4A7C15L + value;
    }

    final void note(RuntimeException e) {
        mix(e.getClass().getName().hashCode());
        if (e instanceof IndexOutOfBoundsException || e instanceof Failure) {
            mix(e.getMessage().hashCode());
        }
    }

    private int length() {
        return 2 * size + 5 * SLACK;
    }

    private void nextRound() {
        Object[] all = {
            byteA, byteB, byteC, shortA, shortB, shortC, charA, charB, charC, intA, intB, intC,
            longA, longB, longC, floatA, floatB, floatC, doubleA, doubleB, doubleC,
        };
        mix(Arrays.deepHashCode(all));
        mix(fieldInt + 31 * fieldLong + Double.doubleToLongBits(fieldDouble));
        mix(staticInt + 31 * staticLong + volatileInt);
        mix(Box.digest(kept) + (escaped instanceof Box box ? Box.digest(box) : Arrays.deepHashCode(new Object[] {escaped})));
        mix(escaped == kept ? 1 : 0);
        mix(Thread.holdsLock(this) || escaped != null && Thread.holdsLock(escaped) ? 1 : 0);
        round++;
        startRound();
    }

    /** Whether this program has a habit, and it shows in this round. */
    private boolean shows(int habit, int oneIn) {
        return (habits >> habit & 1) != 0 && random.nextInt(oneIn) == 0;
    }

    private boolean storms(int habit) {
        return round >= firstStorm && shows(habit, 6);
    }

    private void startRound() {
        count = storms(0) ? extreme() % (3 * length()) : shows(1, 2) ? random.nextInt(size + 1) : size;
        offset = storms(2) ? extreme() : random.nextInt(SLACK + 1);
        flag = random.nextBoolean();
        rare = round >= firstStorm && random.nextInt(4) == 0;
        fieldDouble = random.nextDouble();
        kept = storms(3) && storms(4) ? null : new Box(round, offset);
        escaped = null;
        for (int n = 0; n < shapes.length; n++) {
            shapes[n] = Shape.of(storms(5) ? random.nextInt(5) : random.nextInt(1 + (habits >> 6 & 3)));
        }
        byteA = (byte[]) array(0, 0); byteB = (byte[]) array(0, 1); byteC = (byte[]) array(0, 2);
        shortA = (short[]) array(1, 0); shortB = (short[]) array(1, 1); shortC = (short[]) array(1, 2);
        charA = (char[]) array(2, 0); charB = (char[]) array(2, 1); charC = (char[]) array(2, 2);
        intA = (int[]) array(3, 0); intB = (int[]) array(3, 1); intC = (int[]) array(3, 2);
        longA = (long[]) array(4, 0); longB = (long[]) array(4, 1); longC = (long[]) array(4, 2);
        floatA = (float[]) array(5, 0); floatB = (float[]) array(5, 1); floatC = (float[]) array(5, 2);
        doubleA = (double[]) array(6, 0); doubleB = (double[]) array(6, 1); doubleC = (double[]) array(6, 2);
        rows[0] = rows[3] = intA;
        rows[1] = intB;
        rows[2] = intC;
    }

    private int extreme() {
        return random.nextBoolean() ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt(-length(), 2 * length());
    }

    private Object array(int kind, int n) {
        if ((kinds >> kind & 1) == 0 || n == 2 && storms(8) && storms(9)) {
            return null;
        }
        if (n > 0 && (shows(10, 3) || storms(11))) {
            return arrays[kind][0];
        }
        int length = n == 2 && storms(12) ? random.nextInt(length()) : length();
        Object array = length == length() ? arrays[kind][n] : newArray(kind, length);
        System.arraycopy(POOLS[kind], random.nextInt(POOL_SIZE - length), array, 0, length);
        return array;
    }

    private static Object newArray(int kind, int length) {
        return java.lang.reflect.Array.newInstance(POOLS[kind].getClass().getComponentType(), length);
    }

    private static Object[] pools() {
        SplittableRandom random = new SplittableRandom(0);
        byte[] bytes = new byte[POOL_SIZE];
        short[] shorts = new short[POOL_SIZE];
        char[] chars = new char[POOL_SIZE];
        int[] ints = new int[POOL_SIZE];
        long[] longs = new long[POOL_SIZE];
        float[] floats = new float[POOL_SIZE];
        double[] doubles = new double[POOL_SIZE];
        for (int i = 0; i < POOL_SIZE; i++) {
            bytes[i] = (byte) random.nextInt();
            shorts[i] = (short) random.nextInt();
            chars[i] = (char) random.nextInt();
            ints[i] = i % 29 == 0 ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt() >> random.nextInt(32);
            longs[i] = i % 97 == 0 ? Long.MIN_VALUE - (i & 1) : random.nextLong() >> random.nextInt(64);
            boolean isOdd = i < POOL_SIZE / 4 && i % 7 == 0;
            doubles[i] = isOdd ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)] : random.nextDouble() * 600 - 300;
            floats[i] = (float) doubles[i];
        }
        return new Object[] {bytes, shorts, chars, ints, longs, floats, doubles};
    }

    static final class Box {
        int small;
        long large;
        double real;
        Box next;

        Box(int small, long large) {
            this.small = small;
            this.large = large;
        }

        synchronized int add(int amount) {
            return small += amount;
        }

        Box plus(Box other) {
            return new Box(small + other.small, large ^ other.large);
        }

        static long digest(Box first) {
            long digest = 0;
            Box box = first;
            for (int depth = 0; box != null && depth < 4; depth++, box = box.next) {
                digest = 31 * digest + box.small + 7 * box.large + Double.doubleToLongBits(box.real);
                digest += box.next == first ? 1 : 0;
            }
            return digest;
        }
    }

    record Pair(int first, long second) {}

    static final class Failure extends RuntimeException {
        Failure(int code) {
            super(Integer.toString(code), null, false, false);
        }
    }

    interface Shape {
        int apply(int x);

        default void visit(Box box) {
            box.small++;
        }

        static Shape of(int n) {
            return switch (n) {
                case 0 -> new Square();
                case 1 -> new Cube();
                case 2 -> x -> x >> 3;
                case 3 -> new Hoarder();
                default -> x -> 1000 / (x & 63);
            };
        }
    }

    static class Square implements Shape {
        public int apply(int x) {
            return x * x;
        }
    }

    static final class Cube extends Square {
        public int apply(int x) {
            return super.apply(x) * x;
        }
    }

    /** Lets its argument escape, and changes it later. */
    static final class Hoarder implements Shape {
        private Box last;

        public int apply(int x) {
            return last == null ? x : (last.small += x);
        }

        public void visit(Box box) {
            last = box;
        }
    }
}
