// Compiled code calls JNI methods by a short way. Results, exceptions, collections, invalidation and rebinding
// must all be as they are from the interpreter.

import static support.Check.frames;
import static support.Check.show;
import static support.Check.warm;

public class HotNatives {
    static native boolean asBoolean(int value);

    static native byte asByte(int value);

    static native char asChar(int value);

    static native float scale(float a, short b, double c);

    /** A negative choice calls back, and then gives the last. */
    native Object choose(int which, Object a, double x, Object b, long y, Object c, Object d, int z, Object e);

    static native int failIf(boolean fails);

    /** Says whether the lock is held, or throws. */
    static synchronized native boolean locked(boolean fails);

    static boolean holdsLock() {
        return Thread.holdsLock(HotNatives.class);
    }

    static int lockedAndReleased(int i) {
        try {
            return locked(i % 1000 == 999) && !holdsLock() ? 1 : -1;
        } catch (IllegalStateException e) {
            return holdsLock() ? -1 : 1000;
        }
    }

    static native int version();

    static native void rebind();

    static native void unbind();

    static class Base {
        int value() {
            return 1;
        }
    }

    static class Derived extends Base {
        @Override
        int value() {
            return 100;
        }

        static Base make() {
            return new Derived();
        }
    }

    static Base current = new Base();

    static void callback() {
        show("called back", frames(new Throwable()));
        System.gc();
        current = Derived.make();
    }

    @Override
    public String toString() {
        return "the receiver";
    }

    static int chosen(int which, int i) {
        Object choice = new HotNatives().choose(which, "a", 0.5, null, 1L << 40, i, "dddd", -3, "e" + i);
        return String.valueOf(choice).hashCode() + current.value();
    }

    static int caught(int i) {
        try {
            return failIf(i % 1000 == 999);
        } catch (IllegalStateException e) {
            return e.getStackTrace()[0].isNativeMethod() ? 1000 : -1;
        }
    }

    static int versions() {
        int sum = 0;
        for (int i = 0; i < 200_000; i++) sum += version();
        return sum;
    }

    public static void main(String[] args) {
        System.loadLibrary("HotNatives");
        show("narrow", warm(i -> (asBoolean(i) ? 1 : 0) + asByte(i) + asChar(i)));
        show("floats", warm(i -> (long) scale(i % 100, (short) i, 0.25)));
        show("references", warm(i -> chosen(i % 6, i)));
        show("invalidated during the call", chosen(-1, 7));
        show("exceptions", warm(HotNatives::caught));
        show("synchronized", warm(HotNatives::lockedAndReleased));
        show("bound by name", versions(), versions());
        rebind();
        show("registered", versions());
        unbind();
        show("bound by name again", versions(), chosen(2, 9));
    }
}
