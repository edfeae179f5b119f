// The classes of lib.jar. Calls to them have three receivers, so that each gets code of its own.

import java.util.function.IntUnaryOperator;

class Alpha implements IntUnaryOperator {
    public int applyAsInt(int x) { return scale(x, null); }

    static int scale(int x, Factor named) { return Factor.apply(x); }
}

class Beta implements IntUnaryOperator {
    public int applyAsInt(int x) { return x ^ 5; }
}

class Gamma implements IntUnaryOperator {
    public int applyAsInt(int x) { return x + "placeholder!".length(); }
}

class Factor {
    static { System.out.println("initialised"); }

    /** The tests edit this number. */
    static int apply(int x) { return x * 1_000_003; }
}
