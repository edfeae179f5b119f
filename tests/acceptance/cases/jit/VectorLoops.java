// Loops that can be vectorised give the same at every length and alignment, and however their arrays overlap.
// @flags -Xbatch
// @flags -Xbatch -XX:MaxVectorSize=32

import static support.Check.show;

import java.util.Arrays;
import java.util.Random;

public class VectorLoops {
    static final int SIZE = 400;
    static final double[] ODD = {Double.NaN, -0.0, 0x1p31, -0x1p31 - 1, 0x1p31 - 1, 0x1p63, -1e300, 1 / 0.0, 0.5, -2.5};

    final byte[] bytes = new byte[SIZE];
    final short[] shorts = new short[SIZE];
    final char[] chars = new char[SIZE];
    final int[] ints = new int[SIZE];
    final long[] longs = new long[SIZE];
    final float[] floats = new float[SIZE];
    final double[] doubles = new double[SIZE];
    long total;

    interface Loop {
        void run(VectorLoops v, int from, int to, int gap);
    }

    VectorLoops() {
        Random random = new Random(1);
        for (int i = 0; i < SIZE; i++) {
            longs[i] = random.nextLong() >> i;
            ints[i] = i % 31 == 0 ? Integer.MIN_VALUE : random.nextInt() >> i;
            chars[i] = (char) (shorts[i] = (short) random.nextInt());
            bytes[i] = (byte) random.nextInt();
            floats[i] = (float) (doubles[i] = i % 3 == 0 ? ODD[i % ODD.length] : random.nextGaussian() * 1000);
        }
    }

    static void test(String name, Loop loop) {
        VectorLoops start = new VectorLoops(), v = new VectorLoops();
        long hash = 0;
        for (int round = 0; round < 1500; round++) {
            Object[] originals = start.arrays(), arrays = v.arrays();
            for (int n = 0; n < arrays.length; n++) System.arraycopy(originals[n], 0, arrays[n], 0, SIZE);
            loop.run(v, round % 17, round % 311, round % 71);
            hash = 31 * hash + v.total + Arrays.deepHashCode(arrays);
        }
        show(name, hash);
    }

    Object[] arrays() {
        return new Object[] {bytes, shorts, chars, ints, longs, floats, doubles};
    }

    public static void main(String[] args) {
        test("bytes ahead", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.bytes[i + gap] = (byte) (v.bytes[i] + 3 ^ gap);
        });
        test("doubles behind", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.doubles[i] = Math.fma(v.doubles[i + gap], 0.1, -v.doubles[i + 9]);
        });
        test("store, then load", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) {
                v.ints[i] = i * gap;
                v.longs[i] += v.ints[i + gap];
            }
        });
        test("an element that may be overwritten", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.floats[i] -= v.floats[5 * gap + 1];
        });
        test("narrow products", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.bytes[i] *= v.chars[i] + (v.shorts[i] << 3);
        });
        test("clamping", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) {
                int x = v.bytes[i] * gap >> 3;
                v.chars[i] = (char) (x < 0 ? 0 : x > 255 ? 255 : x);
            }
        });
        test("conditional store", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) if (!(v.floats[i] < gap)) v.shorts[i] = v.bytes[i + 1];
        });
        test("float to int", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.ints[i] = (int) v.floats[i];
        });
        test("other casts", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) {
                v.longs[i] = (long) v.doubles[i] + (long) v.floats[i + 1] + (int) v.doubles[i + 2];
                v.floats[i] = v.longs[i] + (float) Math.rint(v.doubles[i]);
            }
        });
        test("quotients", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.bytes[i] = (byte) (v.ints[i] / 9 + v.ints[i] % 1000);
        });
        test("shifts", (v, from, to, gap) -> {
            for (long i = from; i < to; i++) v.longs[(int) i] = Long.rotateLeft(v.longs[(int) i], 7) >>> i << gap;
        });
        test("several reductions", (v, from, to, gap) -> {
            int least = gap, negatives = 0;
            long bits = -1;
            for (int i = from; i < to; i++) {
                if (v.ints[i] < least) least = v.ints[i];
                if (v.bytes[i] < 0) negatives++;
                bits ^= v.longs[i];
            }
            v.total = least + 31 * negatives + bits;
        });
        test("a sum in a field", (v, from, to, gap) -> {
            for (int i = from; i < to; i++) v.total += Math.abs(v.ints[i]) - Integer.bitCount(v.shorts[i]);
        });
    }
}
