// Arguments of every type, more than fit in registers, cross between compiled and interpreted frames
// while the collector moves them.

import static support.Check.show;

public class ManyArguments {
    interface Mixer {
        double mix(byte b, long j, Object o, float f, char c, double d, String s, int i, short h,
                boolean z, float f2, double d2, float f3, double d3, float f4, double d4, float f5,
                long j2, int[] a);
    }

    static double weigh(byte b, long j, Object o, float f, char c, double d, String s, int i, short h,
            boolean z, float f2, double d2, float f3, double d3, float f4, double d4, float f5,
            long j2, int[] a) {
        double sum = b + 2.0 * j + o.hashCode() + 3 * f + 5 * c + 7 * d + s.length() + 11 * i + 13 * h;
        return sum + (z ? 17 : 0) + f2 - d2 * 2 + f3 * 3 - d3 * 4 + f4 * 5 - d4 * 6 + f5 * 7 + j2 + a[0];
    }

    static double call(Mixer mixer, int i) {
        return mixer.mix((byte) -i, (long) i << 20, Integer.valueOf(i + 1000), i * 0.5f, (char) -i, i * 0.25,
                "n" + i % 100, i, (short) -i, i % 2 == 0, 1, 2, 3, 4, 5, 6, i, -i, new int[] {i});
    }

    public static void main(String[] args) {
        // Each lambda is a class of its own, which a hot caller meets for the first time.
        Mixer[] mixers = {
            ManyArguments::weigh, ManyArguments::weigh, ManyArguments::weigh, ManyArguments::weigh,
            ManyArguments::weigh, ManyArguments::weigh,
        };
        for (int known = 3; known <= mixers.length; known++) {
            double sum = 0;
            for (int i = 0; i < 100_000; i++) sum += call(mixers[i % known], i);
            show("mixers", known, sum);
        }
    }
}
