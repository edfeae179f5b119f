// Library methods give the same results, and throw the same exceptions, in their faster forms.

import static support.Check.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Intrinsics {
    interface Trial {
        long run(Random random) throws Exception;
    }

    static final class Pair implements Cloneable {
        int number;
        Object other;

        Pair copy() throws CloneNotSupportedException {
            return (Pair) super.clone();
        }
    }

    static class Base {
        long number;

        Base copy() throws CloneNotSupportedException {
            return (Base) super.clone();
        }
    }

    static final class Copyable extends Base implements Cloneable {
        long more;
    }

    static final double[] REALS = {0.0, -0.0, 0.5, -2.5, 1e300, Double.NaN, Double.NEGATIVE_INFINITY};
    static final Class<?>[] CLASSES = {int.class, void.class, Object.class, String[].class, List.class, String.class};
    static final Object[] OBJECTS = {null, "text", new String[0], List.of(), new Pair()};
    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);

    static void trial(String name, int rounds, Trial trial) {
        Random random = new Random(1);
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                sum = sum * 31 + trial.run(random);
            } catch (Exception e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        show(name, sum);
    }

    static String text(Random random) {
        int range = random.nextInt(4) == 0 ? 0x140 : random.nextBoolean() ? 0x90 : 2;
        char[] chars = new char[random.nextInt(40)];
        for (int i = 0; i < chars.length; i++) chars[i] = (char) random.nextInt(range);
        return new String(chars);
    }

    static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        trial("bits", 50_000, r -> {
            long x = r.nextLong() >> r.nextInt(64), y = r.nextLong();
            int i = (int) x, n = r.nextInt();
            return Long.numberOfLeadingZeros(x) + 3L * Integer.numberOfTrailingZeros(i) + 5L * Long.bitCount(x)
                    + Long.reverseBytes(x) + Integer.reverseBytes(i) + Long.rotateRight(x, n) + Integer.rotateLeft(i, n)
                    + Math.multiplyHigh(x, y) + Math.abs(i) + Math.min(x, y) + Math.max(i, n);
        });
        trial("reals", 50_000, r -> {
            double x = REALS[r.nextInt(REALS.length)], y = REALS[r.nextInt(REALS.length)];
            return Arrays.hashCode(new double[] {
                Math.min(x, y), Math.max((float) x, (float) y), Math.abs(x), Math.floor(x), Math.ceil(x), Math.rint(x),
                Math.sqrt(x), Math.fma(x, y, 0.1), x % y
            });
        });
        trial("strings", 50_000, r -> {
            String a = text(r), b = text(r);
            return a.hashCode() + 3L * a.indexOf(r.nextInt(0x110), r.nextInt(8)) + (a.equals(b) ? 5 : 0)
                    + Arrays.hashCode((a + b).toCharArray()) + Arrays.hashCode(a.getBytes(StandardCharsets.UTF_8))
                    + new String(b.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8).hashCode()
                    + StandardCharsets.US_ASCII.encode(a).hashCode() + new StringBuilder(a).append(b).substring(1).length();
        });
        trial("arrays", 50_000, r -> {
            int[] a = r.ints(r.nextInt(40), 0, 3).toArray(), b = a.clone();
            System.arraycopy(a, r.nextInt(3), b, r.nextInt(8), r.nextInt(8));
            System.arraycopy(b, 0, b, 1, Math.max(b.length - 1, 0));
            Object[] mixed = {"a", r.nextInt(50) == 0 ? 1 : "b"}, strings = new String[2];
            System.arraycopy(mixed, 0, strings, 0, 2);
            return Arrays.mismatch(a, b) + 3L * Arrays.hashCode(b) + Arrays.hashCode(Arrays.copyOf(strings, 3))
                    + Objects.checkIndex(r.nextInt(41) - 1, 40);
        });
        trial("classes", 50_000, r -> {
            Class<?> a = CLASSES[r.nextInt(CLASSES.length)], b = CLASSES[r.nextInt(CLASSES.length)];
            Object object = OBJECTS[r.nextInt(OBJECTS.length)];
            boolean[] answers = {a.isArray(), a.isInterface(), a.isPrimitive(), a.isAssignableFrom(b), a.isInstance(object)};
            return Arrays.hashCode(answers) + Array.newInstance(b, r.nextInt(9) - 1).getClass().getName().hashCode()
                    + String.class.cast(object).length();
        });
        trial("objects", 50_000, r -> {
            Pair pair = new Pair();
            pair.number = r.nextInt();
            pair.other = OBJECTS[r.nextInt(OBJECTS.length)];
            Pair copy = pair.copy();
            WeakReference<Object> weak = new WeakReference<>(copy.other);
            boolean same = pair.hashCode() == System.identityHashCode(pair) && weak.refersTo(pair.other);
            return copy.number + (same && weak.get() == pair.other ? 1 : 0) + System.identityHashCode(null);
        });
        trial("clones", 50_000, r -> {
            Base base = r.nextInt(100) == 0 ? new Base() : new Copyable();
            base.number = r.nextLong();
            if (base instanceof Copyable copyable) copyable.more = r.nextLong();
            long before = System.nanoTime();
            Copyable copy = (Copyable) base.copy();
            return copy.number * 3 + copy.more + (copy != base && System.nanoTime() >= before ? 1 : 0);
        });
        trial("memory", 50_000, r -> {
            long[] cells = {r.nextInt(2), 5};
            ByteBuffer buffer = ByteBuffer.wrap(bytes(r, 16)).putShort(r.nextInt(15), (short) -2);
            return (LONGS.compareAndSet(cells, 0, 1L, 7L) ? 1 : 0) + (long) LONGS.getAndAdd(cells, 1, 3L)
                    + (long) LONGS.getAcquire(cells, r.nextInt(3)) + buffer.getLong(r.nextInt(10));
        });
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            trial(name, 4_000, r -> Arrays.hashCode(digest.digest(bytes(r, r.nextInt(600)))));
        }
        for (Checksum checksum : List.of(new CRC32(), new CRC32C())) {
            trial(checksum.getClass().getName(), 20_000, r -> {
                checksum.update(bytes(r, 80), r.nextInt(9), r.nextInt(75));
                return checksum.getValue();
            });
        }
        trial("sorting", 5_000, r -> {
            int length = r.nextInt(2_000) == 0 ? 200_000 : 3 + r.nextInt(150);
            int[] ints = r.ints(length).toArray();
            long[] longs = r.longs(length, -9, 9).toArray();
            Arrays.sort(ints, 1, length - 1);
            Arrays.sort(longs);
            return Arrays.hashCode(ints) + Arrays.hashCode(longs);
        });
        trial("big integers", 2_000, r -> {
            BigInteger a = new BigInteger(1 + r.nextInt(1500), r), b = new BigInteger(1 + r.nextInt(90), r);
            BigInteger modulus = new BigInteger(1 + r.nextInt(300), r).setBit(0);
            return a.multiply(b).hashCode() + a.pow(2).hashCode() + a.modPow(b, modulus).hashCode();
        });
    }
}
