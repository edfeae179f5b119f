// Classes are loaded and initialised in another order, late, never, or in vain.

import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

class InitializationOrder extends Scenario {
    final int first = new int[] {0, LATE, LATE + 1, STEPS}[choice("first", 4)];
    final int second = new int[] {0, LATE, LATE + 2, STEPS}[choice("second", 4)];

    protected long step(int i) { return (i >= first ? First.VALUE.count : 0) + (i >= second ? Second.get() : 0); }
}
class Tickets { static int next; }
class First {
    static final Counter VALUE = new Counter();

    static { VALUE.count = Scenario.note("first") * ++Tickets.next; }
}
class Second {
    static final boolean IS_FIRST = ++Tickets.next + Scenario.note("second") == 7;

    static int get() { return IS_FIRST ? 100 : 200; }
}

class LoadedButNotInitialized extends Scenario {
    final int use = new int[] {0, LATE, STEPS}[choice("use", 3)];

    protected void before(int i) throws Exception {
        if (i == 0) Class.forName("Dormant", false, getClass().getClassLoader());
        if (i == use) note("about to use it");
    }

    protected long step(int i) { return i < use ? i : Dormant.IS_OFF ? 1 : new Dormant().value; }
}
class Dormant {
    static final boolean IS_OFF = Scenario.note("dormant") == Scenario.choice("off", 2) + 6;
    int value = 3;
}

class FailingInitializer extends Scenario {
    final int use = choice("fragile use", 4) < 2 ? 0 : LATE;

    protected long step(int i) { return i < use ? i : Fragile.get(i); }
}
class Fragile {
    static { if (Scenario.note("fragile") > 0 && Scenario.choice("fails", 2) == 0) throw new IllegalStateException(); }

    static int get(int x) { return x + 1; }
}

class HotInsideInitializer extends Scenario {
    protected long step(int i) { return Table.read(i) + Table.SUM; }
}
class Table {
    static final int CALLS = new int[] {0, 20, 1000, 9000}[Scenario.choice("calls", 4)];
    static final long SUM = sum();
    static final boolean IS_READY = Scenario.note("table") > 0;
    static final Counter COUNTER = new Counter();

    static long sum() {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) sum += read(i);
        return sum;
    }

    static int read(int x) { return (IS_READY ? x : 1) + (COUNTER == null ? 2 : 4); }
}

/** Another thread is in the initialiser when the hot method gets there, and the hot method must wait. */
class InitializedByAnotherThread extends Scenario implements Runnable {
    static final CountDownLatch BEGUN = new CountDownLatch(1);
    static final Thread MAIN = Thread.currentThread();
    final int use = choice("slow use", 2) * LATE;

    public void run() { Slow.get(); }

    protected void before(int i) throws InterruptedException {
        if (i != 0) return;
        new Thread(this).start();
        BEGUN.await();
    }

    protected long step(int i) { return i < use ? i : Slow.get(); }
}
class Slow {
    static int value;

    static {
        InitializedByAnotherThread.BEGUN.countDown();
        java.util.concurrent.locks.LockSupport.parkNanos(30_000_000);
        value = 7;
    }

    static int get() { return value; }
}

/** The loop was compiled for a receiver whose class, and all that its method uses, this run may not have. */
class ReceiverNeverLoaded extends Scenario {
    final int arrival = new int[] {0, LATE, STEPS}[choice("arrival", 3)];
    final Shape[] shapes = new Shape[16];

    protected void before(int i) throws Exception {
        if (i == 0) java.util.Arrays.fill(shapes, new Circle());
        for (int n = 0; i == arrival && n < shapes.length; n += 2) shapes[n] = (Shape) make("Tabled");
    }

    protected long step(int i) {
        long sum = 0;
        for (Shape shape : shapes) sum += shape.area(i);
        return sum;
    }
}
class Tabled implements Shape {
    static int[][] a = {{1}}, b = {{2}}, c = {{3}}, d = {{4}}, e = {{5}}, f = {{6}};

    public int area(int x) { return a[0][0] + b[0][0] + c[0][0] + d[0][0] + e[0][0] + f[0][0]; }
}

/** Likewise where the loop has met no other class. */
class OnlyReceiverNeverLoaded extends Scenario {
    final Shape[] shapes = new Shape[16];

    protected void before(int i) throws Exception {
        if (i == 0) java.util.Arrays.fill(shapes, make(choice("only", 2) == 0 ? "Circle" : "Listed"));
    }

    protected long step(int i) {
        long sum = 0;
        for (Shape shape : shapes) sum += shape.area(i);
        return sum;
    }
}
class Listed implements Shape {
    static final int[][] ROWS = {{1}, {2}};

    public int area(int x) { return ROWS[x & 1][0]; }
}

/** A cast resolves its class only when it meets an object. */
class CastOfNull extends Scenario {
    final int arrival = new int[] {0, LATE, STEPS}[choice("cast", 3)];
    Object object;

    protected void before(int i) throws Exception {
        if (i == LATE / 2) note("halfway");
        if (i == arrival) object = make("Rare");
    }

    protected long step(int i) {
        Rare rare = (Rare) (i % 2 == 0 ? null : object);
        return (rare == null ? 0 : rare.value) + (object instanceof Unused ? 1 : 2);
    }
}
class Rare { int value = 4; }
class Unused {}

class SecondImplementation extends Scenario {
    final int arrival = new int[] {0, LATE, STEPS}[choice("implementation", 3)];
    final String first = choice("first implementation", 4) < 2 ? "Doubling" : "Halving";
    Operation operation;

    protected void before(int i) throws Exception {
        if (i == 0) operation = (Operation) make(first);
        if (i == arrival) operation = (Operation) make("Halving");
    }

    protected long step(int i) { return operation.apply(i); }
}
abstract class Operation { abstract int apply(int x); }
class Doubling extends Operation { int apply(int x) { return x * 2; } }
class Halving extends Operation { int apply(int x) { return x / 2; } }

class LinkedLate extends Scenario {
    final int lambda = new int[] {0, LATE, STEPS}[choice("lambda use", 3)];
    final int concatenation = new int[] {0, LATE, STEPS}[choice("concatenation", 3)];

    protected long step(int i) {
        long sum = i < concatenation ? 0 : ("n" + i).length();
        if (i < lambda) return sum;
        IntSupplier supplier = () -> Lazy.VALUE + i;
        return sum + supplier.getAsInt();
    }
}
class Lazy { static final int VALUE = Scenario.note("lazy"); }

/** Threads install the code, and meet what it lacks, at the same time. */
class ManyThreads extends Scenario implements Runnable {
    final int use = new int[] {0, LATE, STEPS}[choice("shared use", 3)];
    final java.util.concurrent.atomic.AtomicLong total = new java.util.concurrent.atomic.AtomicLong();

    public void run() {
        for (int i = 0; i < STEPS; i++) total.addAndGet(step(i));
    }

    protected void before(int i) throws InterruptedException {
        if (i != 0) return;
        Thread[] threads = {new Thread(this), new Thread(this), new Thread(this)};
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        note(total.toString());
    }

    protected long step(int i) { return i < use ? i : Shared.IS_ON ? Shared.SHAPE.area(i) : 1; }
}
class Shared {
    static final Shape SHAPE = new Circle();
    static final boolean IS_ON = Scenario.note("shared") > 0;
}
