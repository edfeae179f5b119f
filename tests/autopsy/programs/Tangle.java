import java.util.SplittableRandom;

/** Fills the heap with small objects that refer to each other at random, which defeats the caches. */
public class Tangle {
    static class Knot {
        Knot previous, a, b, c, d, e;
    }

    static Knot latest;

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        Knot[] reservoir = new Knot[1 << 20];
        for (int count = 1; ; count++) {
            Knot knot = new Knot();
            int filled = Math.min(count, reservoir.length);
            knot.previous = latest;
            knot.a = reservoir[random.nextInt(filled)];
            knot.b = reservoir[random.nextInt(filled)];
            knot.c = reservoir[random.nextInt(filled)];
            knot.d = reservoir[random.nextInt(filled)];
            knot.e = reservoir[random.nextInt(filled)];
            reservoir[count < reservoir.length ? count : random.nextInt(filled)] = latest = knot;
        }
    }
}
