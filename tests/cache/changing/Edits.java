// A class that the hot method uses is edited, and the hot method is not compiled again.

class InlinedBody extends Scenario {
    protected long step(int i) { return Middle.apply(i); }
}
class Middle { static int apply(int x) { return Body_0.apply(x) + 1; } }
class Body_0 { static int apply(int x) { return x + 3; } }
class Body_1 { static int apply(int x) { return x * 3; } }
class Body_2 { static int apply(int x) { return x % 3; } }
class Body_3 { static int apply(int x) { return 3 / (x & 63); } }

class SuperclassFields extends Scenario {
    Derived kept = new Derived();

    protected long step(int i) {
        Derived fresh = new Derived();
        fresh.own = kept.inherited + i;
        fresh.inherited = kept.own ^ i;
        kept = fresh;
        return fresh.own + fresh.sum();
    }
}
class Derived extends Base_0 { int own; }
class Base_0 { int inherited; long sum() { return inherited; } }
class Base_1 { long wide = 7; int inherited; long sum() { return inherited + wide; } }
class Base_2 { Object first = "ab"; int other = 5, inherited; long sum() { return other + first.hashCode(); } }
class Base_3 extends Root { long sum() { return inherited - pad; } }
class Root { int pad = 9, inherited; }

class NewOverride extends Scenario {
    Animal animal = new Animal();

    protected void before(int i) throws Exception { if (i == LATE) animal = (Animal) make("Dog_0"); }

    protected long step(int i) { return animal.legs(i); }
}
class Animal { int legs(int x) { return x + 2; } }
class Dog_0 extends Animal {}
class Dog_1 extends Animal { int legs(int x) { return x + 4; } }
class Dog_2 extends Animal { private int legs(long x) { return 5; } }

class OverrideFromTheStart extends Scenario {
    Vehicle vehicle;

    protected void before(int i) throws Exception { if (i == 0) vehicle = (Vehicle) make("Car_0"); }

    protected long step(int i) { return vehicle.wheels(i); }
}
class Vehicle { int wheels(int x) { return x + 2; } }
class Car_0 extends Vehicle {}
class Car_1 extends Vehicle { int wheels(int x) { return super.wheels(x) * 2; } }

class TableSlots extends Scenario {
    final Top[] all = {new Top(), new Bottom(), new Bottom() {}, new Top() { int value() { return 8; } }};

    protected long step(int i) { return all[i & 3].value(); }
}
class Slots_0 {}
class Slots_1 { int first() { return -1; } int second() { return -2; } }
class Top extends Slots_0 { int value() { return 1; } }
class Between_0 extends Top {}
class Between_1 extends Top { int value() { return 20; } }
class Bottom extends Between_0 { int value() { return super.value() + 100; } }

/** The hot method names the class only in the types of fields. */
class NoLongerFinal extends Scenario {
    Leaf_0[] array = new Leaf_0[1];
    Leaf_0 leaf = new Leaf_0();

    protected void before(int i) throws Exception {
        if (i == LATE) array = (Leaf_0[]) java.lang.reflect.Array.newInstance(make("Twig").getClass(), 1);
    }

    protected long step(int i) {
        array[0] = leaf;
        return i;
    }
}
final class Leaf_0 {}
class Leaf_1 {}
class Twig extends Leaf_1 {}

class ClassBecomesInterface extends Scenario {
    protected long step(int i) { return Kind_0.of(i); }
}
class Kind_0 { static int of(int x) { return x; } }
interface Kind_1 { static int of(int x) { return x; } }
class Kind_2 { int of(int x) { return x; } }

class ClassBecomesAbstract extends Scenario {
    protected long step(int i) { return new Made_0().value + i; }
}
class Made_0 { int value = 1; }
abstract class Made_1 { int value = 1; }
class Made_2 { int value = 1; private Made_2() {} }
class Made_3 extends Absent { int value = 1; }
/** The test leaves this one out. */
class Absent {}

class MethodGoes extends Scenario {
    final Service_0 service = new Service_0();

    protected long step(int i) { return service.get(i); }
}
class Service_0 { int get(int x) { return x; } }
class Service_1 { private int get(int x) { return x; } }
class Service_2 {}
class Service_3 { native int get(int x); }

class FieldGoes extends Scenario {
    final Cell_0 cell = new Cell_0();

    protected long step(int i) { return cell.value += i; }
}
class Cell_0 { int value; }
class Cell_1 { private int value; }
class Cell_2 { final int value = Scenario.note("cell"); }
class Cell_3 { static int value; }

class DefaultMethods extends Scenario {
    final Left both = new Both();

    protected long step(int i) { return both.side() + i; }
}
interface Left { default int side() { return 1; } }
interface Right_0 {}
interface Right_1 extends Left { default int side() { return 2; } }
interface Right_2 extends Left { int side(); }
class Both implements Left, Right_0 {}

class InterfaceDropped extends Scenario {
    final Object[] objects = {new Marked_0(), "text"};

    protected long step(int i) { return objects[i & 1] instanceof Marker ? ((Marked_0) objects[0]).copy() : i; }
}
interface Marker {}
class Marked_0 extends Copied implements Marker, Cloneable {}
class Marked_1 extends Copied implements Cloneable {}
class Marked_2 extends Copied implements Marker {}
class Copied {
    int copy() {
        try {
            return clone() == this ? 1 : 2;
        } catch (CloneNotSupportedException e) {
            return 3;
        }
    }
}

class CaughtElsewhere extends Scenario {
    final RuntimeException problem = new Problem_0();

    protected long step(int i) {
        try {
            if (i % 3 == 0) throw problem;
            return 1000 / (i & 31);
        } catch (Handled_0 e) {
            return -1;
        } catch (IllegalStateException e) {
            return -2;
        } catch (RuntimeException e) {
            return -3;
        }
    }
}
class Handled_0 extends RuntimeException {}
class Handled_1 extends IllegalStateException {}
class Problem_0 extends Handled_0 {}
class Problem_1 extends IllegalStateException {}
class Problem_2 extends ArithmeticException {}

class BecomesSynchronized extends Scenario {
    final Guarded_0 guarded = new Guarded_0();

    protected long step(int i) { return guarded.isHeld() ? i : -i; }
}
class Guarded_0 { boolean isHeld() { return Thread.holdsLock(this); } }
class Guarded_1 { synchronized boolean isHeld() { return Thread.holdsLock(this); } }

class LinesMove extends Scenario {
    protected long step(int i) {
        Throwable trace = Traced_0.trace(i);
        return trace == null ? 0 : trace.getStackTrace()[0].getLineNumber();
    }
}
class Traced_0 { static Throwable trace(int x) { return x % 500 == 0 ? new Throwable() : null; } }
class Traced_1 { static Throwable trace(int x) { return x % 500 == 0 ? new Throwable() : null; } }

class EnumReordered extends Scenario {
    final Colour_0[] colours = Colour_0.values();

    protected long step(int i) {
        return Colour_0.RED.ordinal() + switch (colours[i % colours.length]) {
            case RED -> 10;
            case GREEN -> 20;
            default -> 30;
        };
    }
}
enum Colour_0 { RED, GREEN }
enum Colour_1 { GREEN, RED }
enum Colour_2 { BLUE, GREEN, RED }

class InitializerAdded extends Scenario {
    protected long step(int i) { return i < LATE ? i : Quiet.twice(i); }
}
class Quiet extends Parent_0 { static int twice(int x) { return 2 * x; } }
class Parent_0 {}
class Parent_1 { static { Scenario.note("parent"); } }
class Parent_2 implements Noisy {}
interface Noisy { int NOISE = Scenario.note("noisy"); default void any() {} }

/** The class that must be verified is the same, and one that its verification loads is not. */
class NoLongerAssignable extends Scenario {
    protected long step(int i) { return Widening.widen(i).pad; }
}
class Widening { static Root widen(int x) { return new Narrow_0(); } }
class Narrow_0 extends Root {}
class Narrow_1 {}
class Narrow_2 extends Root { Narrow_2() { pad = 1; } }

class MethodReferenceTarget extends Scenario {
    protected long step(int i) {
        java.util.function.IntUnaryOperator operator = Referenced_0::apply;
        return operator.applyAsInt(i);
    }
}
class Referenced_0 { static int apply(int x) { return x + 1; } }
class Referenced_1 extends Body_0 {}
class Referenced_2 { private static int apply(int x) { return x + 1; } }

/** The JDK gives a lambda that is serialisable by accident methods that refuse it. */
class InterfaceBecomesSerializable extends Scenario {
    final Task_0 task = x -> x + 1;
    final int methods = task.getClass().getDeclaredMethods().length;

    protected long step(int i) { return task.apply(i) + methods; }
}
interface Task_0 { int apply(int x); }
interface Task_1 extends java.io.Serializable { int apply(int x); }
