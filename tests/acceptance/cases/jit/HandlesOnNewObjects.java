// An object that is used only through variable handles and Unsafe may be left out, unless the accesses overlap.

import static support.Check.show;
import static support.Check.warm;

import sun.misc.Unsafe;

import support.Unsafes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

public class HandlesOnNewObjects {
    static class Cell {
        long wide;
        int count;
        Object link;
    }

    static final Unsafe UNSAFE = Unsafes.get();
    static final VarHandle COUNT, LINK;
    static final long WIDE;
    static Cell kept;

    static {
        try {
            COUNT = MethodHandles.lookup().findVarHandle(Cell.class, "count", int.class);
            LINK = MethodHandles.lookup().findVarHandle(Cell.class, "link", Object.class);
            WIDE = UNSAFE.objectFieldOffset(Cell.class.getDeclaredField("wide"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long mixed(int value, boolean keeps) {
        Cell cell = new Cell(), inner = new Cell();
        cell.count = value;
        COUNT.setVolatile(inner, (int) COUNT.getAcquire(cell) + 1);
        LINK.setRelease(cell, inner);
        if (keeps) kept = cell;
        return ((Cell) cell.link).count;
    }

    static long halves(int value) {
        Cell cell = new Cell();
        cell.wide = (long) value << 32 | 7;
        int high = UNSAFE.getInt(cell, WIDE + 4);
        UNSAFE.putInt(cell, WIDE, 9);
        return high + cell.wide % 1000;
    }

    public static void main(String[] args) {
        show("mixed", warm(i -> mixed(i, false)), mixed(5, true), kept.count, ((Cell) kept.link).count);
        show("halves", warm(HandlesOnNewObjects::halves));
    }
}
