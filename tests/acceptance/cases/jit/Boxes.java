// A compiler may leave out a box, but small values keep their shared instances, even across deoptimisation.

import static support.Check.show;
import static support.Check.warm;

public class Boxes {
    static Object[] kept;

    /** The boxes are needed only on a path that does not run while the code warms up. */
    static long rarelyKept(int value, boolean keeps) {
        Integer i = value;
        Long l = value * 3L;
        Short s = (short) value;
        Character c = (char) value;
        Object[] all = {i, l, s, c};
        if (keeps) kept = all;
        return i + l + s + c;
    }

    static void keep(int value) {
        warm(i -> rarelyKept(i - 1000, false));
        rarelyKept(value, true);
        Object[] again = {value, value * 3L, (short) value, (char) value};
        show("kept", kept[0], kept[1], kept[2], (int) (char) kept[3]);
        for (int i = 0; i < 4; i++) show("  shared", kept[i] == again[i]);
    }

    static int identities(int value) {
        Integer a = value, b = value;
        Long c = (long) value << 32 | 5, d = (long) value << 32 | 5;
        kept[0] = (Character) (char) value;
        return (a == b ? 1 : 0) + (c == d ? 1000 : 0) + (kept[0] == (Character) (char) value ? 1_000_000 : 0);
    }

    @SuppressWarnings("synchronization")
    static int locks(int value) {
        synchronized ((Integer) value) {
            return Thread.holdsLock(7) ? 1 : 0;
        }
    }

    static long accumulate(int count) {
        Long sum = 0L;
        for (int i = 0; i < count; i++) sum += i;
        return sum;
    }

    public static void main(String[] args) {
        for (int value : new int[] {42, 0, -128, 127, 128, -129}) keep(value);
        show("identities", warm(i -> identities(i % 400 - 200)));
        show("locks", warm(i -> locks(i % 10)));
        show("through a loop", warm(i -> accumulate(i % 30)));
    }
}
