// No class changes, but a static final has another value.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.IntUnaryOperator;

class BooleanConstant extends Scenario {
    static final boolean FLAG = choice("flag", 2) == 0;

    protected long step(int i) { return FLAG ? i : -i; }
}

class NumberConstants extends Scenario {
    /** The small numbers of a class that names this one may be offsets, and are folded. */
    static final String HINT = "sun/misc/Unsafe";
    static final int INT = new int[] {0, 7, -1, 100_000}[choice("int", 4)];
    static final long LONG = (long) INT << 3;
    static final double DOUBLE = INT / 2.0;

    protected long step(int i) { return i * INT + LONG + (long) (i * DOUBLE); }
}

class TextConstant extends Scenario {
    static final String TEXT = new String[] {"one", "other", new String("one"), null}[choice("text", 4)];

    protected long step(int i) { return TEXT == "one" ? i : TEXT == null ? 0 : TEXT.charAt(i % TEXT.length()); }
}

class ObjectOfAnotherClass extends Scenario {
    static final Shape SHAPE = new Shape[] {new Square(2), new Square(3), new Circle(), null}[choice("shape", 4)];

    protected long step(int i) { return SHAPE == null ? 0 : SHAPE.area(i); }
}
interface Shape { int area(int x); }
record Square(int side) implements Shape { public int area(int x) { return side * side * x; } }
class Circle implements Shape { public int area(int x) { return 3 * x; } }

class Aliases extends Scenario {
    static final Counter FIRST = new Counter();
    static final Counter SECOND = choice("alias", 2) == 0 ? FIRST : new Counter();

    protected long step(int i) {
        FIRST.count = i;
        SECOND.count = 1;
        return FIRST.count + (FIRST == SECOND ? 5 : 0);
    }
}
class Counter { int count; }

class ArrayConstants extends Scenario {
    static final int[] NUMBERS = new int[new int[] {8, 4, 0, 300}[choice("length", 4)]];
    static final Object[] OBJECTS = choice("component", 2) == 0 ? new Object[1] : new Integer[1];

    protected long step(int i) {
        if (i > STEPS - 9) OBJECTS[0] = this;
        return NUMBERS.length + (i > STEPS - 99 ? NUMBERS[i & 7]++ : 0);
    }
}

class MirrorConstant extends Scenario {
    static final Class<?> TYPE = new Class<?>[] {String.class, Number.class, int.class, int[].class}[choice("type", 4)];
    final Object[] objects = {"text", 1, new int[0], null};

    protected long step(int i) {
        return (TYPE.isInstance(objects[i & 3]) ? i : 1) + (TYPE.isPrimitive() ? 2 : 0) + (TYPE.isArray() ? 4 : 0)
                + (TYPE == String.class ? 8 : 0) + (TYPE.isAssignableFrom(Integer.class) ? 16 : 0);
    }
}

class Assertions extends Scenario {
    static { Assertions.class.getClassLoader().setClassAssertionStatus("Asserting", choice("assert", 2) == 0); }

    protected long step(int i) { return Asserting.check(i); }
}
class Asserting {
    static int checks;

    static int check(int x) {
        assert ++checks > 0;
        return checks;
    }
}

class LambdaConstant extends Scenario {
    static final IntUnaryOperator OPERATOR = switch (choice("lambda", 4)) {
        case 0 -> adding(1, new Circle());
        case 1 -> adding(2, new Circle());
        case 2 -> adding(1, new Square(2));
        default -> Integer::bitCount;
    };

    static IntUnaryOperator adding(int amount, Shape shape) { return x -> shape.area(x) + amount; }

    protected long step(int i) { return OPERATOR.applyAsInt(i); }
}

class Handles {
    static int plus(int a, int b) { return a + b; }

    static int times(int a, int b) { return a * b; }

    /** Each has the type {@code (int)int}, and all have one form. */
    static MethodHandle numbered(int number) {
        try {
            MethodType type = MethodType.methodType(int.class, int.class, int.class);
            MethodHandle handle = MethodHandles.lookup().findStatic(Handles.class, number < 2 ? "plus" : "times", type);
            return MethodHandles.insertArguments(handle, 0, 2 + number % 2);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}

class HandleConstant extends Scenario {
    static final MethodHandle HANDLE = Handles.numbered(choice("handle", 4));

    protected long step(int i) throws Throwable { return (int) HANDLE.invokeExact(i); }
}

class CallSiteTarget extends Scenario {
    static final MutableCallSite SITE = new MutableCallSite(Handles.numbered(choice("target", 4)));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    protected void before(int i) {
        if (i == LATE && choice("retargets", 2) == 0) SITE.setTarget(Handles.numbered(choice("next target", 4)));
    }

    protected long step(int i) throws Throwable { return (int) INVOKER.invokeExact(i); }
}

class FieldHandles extends Scenario {
    static final AtomicIntegerFieldUpdater<FieldHandles> UPDATER =
            AtomicIntegerFieldUpdater.newUpdater(FieldHandles.class, choice("updated", 2) == 0 ? "first" : "second");
    static final VarHandle HANDLE;
    volatile int first, second;

    static {
        try {
            String name = choice("handled", 4) < 2 ? "first" : "second";
            HANDLE = MethodHandles.lookup().findVarHandle(FieldHandles.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    protected long step(int i) { return UPDATER.addAndGet(this, i) + (int) HANDLE.getAndAdd(this, 3) + 7L * first; }
}

/** The test varies how many boxes are shared. */
class SharedBoxes extends Scenario {
    protected long step(int i) { return Integer.valueOf(i % 400) == Integer.valueOf(i % 400) ? i : 0; }
}
