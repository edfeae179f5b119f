// The same bytes are defined by other loaders than before, or by more of them.

import java.util.function.IntUnaryOperator;

public class Loaders {
    /** Each copy has its own statics. */
    public static class Twin implements IntUnaryOperator {
        static final boolean IS_ODD = Scenario.choice("twin", 2) + ++Count.copies == 2;
        int calls;

        public int applyAsInt(int x) { return (IS_ODD ? x : -x) + Count.next() + ++calls; }
    }

    public static class Count {
        public static int copies, count;

        public static int next() { return count++; }
    }

    public static class Open {
        int hidden(int x) { return 1; }

        public int reveal(int x) { return hidden(x) + x; }
    }

    /** It overrides the method only if one loader has defined both classes. */
    public static class Heir extends Open {
        int hidden(int x) { return 1000; }
    }

    public static class Neighbour implements IntUnaryOperator {
        final Open open = new Open();

        public int applyAsInt(int x) { return open.hidden(x) + x; }
    }

    public static class Token {}

    public static class Taker {
        public static int take(Token token) { return token == null ? 1 : 2; }
    }

    /** The call makes its loader and that of the callee agree on the token. */
    public static class Giver implements IntUnaryOperator {
        public int applyAsInt(int x) { return x < 0 ? Taker.take(null) : x; }
    }
}

class TwoLoaders extends Scenario {
    final IntUnaryOperator[] twins = new IntUnaryOperator[2];

    protected void before(int i) throws Exception {
        if (i >= twins.length) return;
        String[] own = {"Loaders$Twin", choice("shared count", 4) < 2 ? "Loaders$Count" : "none"};
        twins[i] = (IntUnaryOperator) make(new Loader(getClass().getClassLoader(), own), own[0]);
    }

    protected long step(int i) { return twins[i & 1].applyAsInt(i); }
}

class TwinIsNoInstance extends Scenario {
    Object object;

    protected void before(int i) throws Exception {
        if (i != 0) return;
        ClassLoader own = getClass().getClassLoader();
        object = make(choice("stranger", 2) == 0 ? own : new Loader(own, "Loaders$Token"), "Loaders$Token");
    }

    protected long step(int i) { return object instanceof Loaders.Token ? i : -i; }
}

class PackagePrivateOverride extends Scenario {
    Loaders.Open open;

    protected void before(int i) throws Exception {
        if (i != 0) return;
        ClassLoader own = getClass().getClassLoader();
        open = (Loaders.Open) make(choice("heir", 2) == 0 ? own : new Loader(own, "Loaders$Heir"), "Loaders$Heir");
    }

    protected long step(int i) { return open.reveal(i); }
}

class PackagePrivateAccess extends Scenario {
    IntUnaryOperator neighbour;

    protected void before(int i) throws Exception {
        if (i != 0) return;
        String[] own = {"Loaders$Neighbour", choice("neighbour", 2) == 0 ? "Loaders$Open" : "none"};
        neighbour = (IntUnaryOperator) make(new Loader(getClass().getClassLoader(), own), own[0]);
    }

    protected long step(int i) { return neighbour.applyAsInt(i); }
}

class LoaderConstraint extends Scenario {
    final int use = choice("gives", 2) * LATE;
    IntUnaryOperator giver;

    protected void before(int i) throws Exception {
        ClassLoader own = getClass().getClassLoader();
        if (i == 0) giver = (IntUnaryOperator) make(new Loader(own, "Loaders$Giver", "Loaders$Token"), "Loaders$Giver");
        if (i == STEPS - 2) make("Loaders$Token");
        if (i == STEPS - 1) make(giver.getClass().getClassLoader(), "Loaders$Token");
    }

    protected long step(int i) { return giver.applyAsInt(i >= use && i % 2 == 0 ? -1 : i); }
}

/** The copy that stored code has been bound to is unloaded, and another takes its place. */
class Reloading extends Scenario {
    final int period = choice("reloads", 2) == 0 ? STEPS : STEPS / 3;
    IntUnaryOperator twin;

    protected void before(int i) throws Exception {
        if (i % period != 0) return;
        String[] own = {"Loaders$Twin", Loader.MORTAL};
        twin = (IntUnaryOperator) make(new Loader(getClass().getClassLoader(), own), own[0]);
        System.gc();
    }

    protected long step(int i) { return twin.applyAsInt(i); }
}
