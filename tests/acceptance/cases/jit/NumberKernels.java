// Arithmetic and sorting give the library's results in their faster forms, and Math gives one result in every tier.

import static support.Check.check;
import static support.Trials.bytes;
import static support.Trials.length;
import static support.Trials.trial;

import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.KeyFactory;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.KeyAgreement;

public class NumberKernels {
    static final double[] SPECIAL = {
        0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 1e300, Double.MIN_VALUE, Double.NaN,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };

    /** Long runs of zeros and ones make carries go far. */
    static BigInteger number(Random random, int limit) {
        byte[] bytes = bytes(random, length(random, limit) + 1);
        int from = random.nextInt(bytes.length);
        if (random.nextBoolean())
            Arrays.fill(bytes, from, from + random.nextInt(bytes.length - from + 1), (byte) -random.nextInt(2));
        return new BigInteger(bytes);
    }

    static double[] elementary(double x, double y) {
        return new double[] {
            Math.sin(x), Math.cos(x), Math.tan(x), Math.exp(x), Math.log(x), Math.log10(x), Math.pow(x, y), Math.pow(x, 2)
        };
    }

    static double[] strict(double x, double y) {
        return new double[] {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.exp(x), StrictMath.log(x),
            StrictMath.log10(x), StrictMath.pow(x, y), StrictMath.pow(x, 2)
        };
    }

    /** Each is within one ulp of the truth, and zeros, infinities and NaN are exact. */
    static boolean isClose(double ours, double strict) {
        if (Double.compare(ours, strict) == 0) return true;
        return strict != 0 && Double.isFinite(strict) && Math.abs(ours - strict) <= 2 * Math.ulp(strict);
    }

    static void checkMath() {
        Random random = new Random(1);
        double[][] inputs = new double[400][], first = new double[inputs.length][];
        int n = SPECIAL.length;
        Arrays.setAll(inputs, i -> i < n * n ? new double[] {SPECIAL[i / n], SPECIAL[i % n]}
                : new double[] {Math.scalb(random.nextGaussian(), random.nextInt(60) - 20), random.nextGaussian()});
        Arrays.setAll(first, i -> elementary(inputs[i][0], inputs[i][1]));
        boolean areClose = true, areSteady = true, areExact = true;
        for (int i = 0; i < inputs.length; i++) {
            double[] expected = strict(inputs[i][0], inputs[i][1]);
            for (int j = 0; j < expected.length; j++) areClose &= isClose(first[i][j], expected[j]);
        }
        for (int round = 0; round < 400; round++)
            for (int i = 0; i < inputs.length; i++)
                areSteady &= Arrays.equals(first[i], elementary(inputs[i][0], inputs[i][1]));
        for (long power = 1, i = 0; i < 16; power *= 10, i++)
            areExact &= Math.log10(power) == i && Math.pow(10, i) == power;
        check("Math is close to StrictMath", areClose);
        check("Math is the same when hot", areSteady);
        check("powers of ten are exact", areExact);
    }

    public static void main(String[] args) throws Exception {
        checkMath();
        trial("sums and shifts", 30_000, r -> {
            BigInteger a = number(r, 400), b = number(r, 400);
            int bits = r.nextInt(100);
            return Arrays.asList(a.add(b), a.subtract(b), a.shiftLeft(bits), b.shiftRight(bits)).hashCode();
        });
        trial("products and quotients", 20_000, r -> {
            BigInteger a = number(r, 700), b = number(r, r.nextBoolean() ? 9 : 300);
            return Arrays.asList(a.multiply(b), a.pow(2), a.multiply(a)).hashCode() + Arrays.hashCode(a.divideAndRemainder(b));
        });
        trial("powers", 1500, r -> {
            BigInteger modulus = number(r, r.nextInt(200) == 0 ? 30_000 : 300).abs().setBit(0);
            return number(r, 300).modPow(BigInteger.valueOf(r.nextInt(1 << 20)), modulus).toString().hashCode();
        });

        AlgorithmParameters named = AlgorithmParameters.getInstance("EC");
        named.init(new ECGenParameterSpec("secp256r1"));
        ECParameterSpec curve = named.getParameterSpec(ECParameterSpec.class);
        KeyFactory keys = KeyFactory.getInstance("EC");
        KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
        trial("P-256", 60, r -> {
            agreement.init(keys.generatePrivate(new ECPrivateKeySpec(new BigInteger(255, r), curve)));
            agreement.doPhase(keys.generatePublic(new ECPublicKeySpec(curve.getGenerator(), curve)), true);
            return Arrays.hashCode(agreement.generateSecret());
        });

        trial("sorting and filling", 4000, r -> {
            int count = length(r, 4000) + 2, shift = r.nextInt(64), from = r.nextInt(2);
            long[] longs = r.longs(count).map(x -> x >> shift).toArray();
            int[] ints = Arrays.stream(longs).mapToInt(x -> (int) x).toArray();
            double[] doubles = Arrays.stream(longs).mapToDouble(x -> x % 7 == 0 ? SPECIAL[(int) (x & 7) * 2] : -(double) x).toArray();
            float[] floats = new float[count];
            for (int i = 0; i < count; i++) floats[i] = (float) doubles[i];
            Arrays.sort(longs, from, count);
            Arrays.sort(ints, from, count);
            Arrays.sort(doubles);
            Arrays.sort(floats);
            long sum = Arrays.deepHashCode(new Object[] {longs, ints, doubles, floats});
            char[] chars = new char[count];
            boolean[] flags = new boolean[count];
            Arrays.fill(chars, (char) -shift);
            Arrays.fill(flags, from, count - 1, true);
            Arrays.fill(ints, -shift);
            Arrays.fill(longs, r.nextInt(count / 2) - 1, r.nextInt(count + 2), sum);
            return Arrays.deepHashCode(new Object[] {longs, ints, chars, flags});
        });
    }
}
