// Four puzzles about which strings are the same object. Guess each answer first.
//
//   javac -d target/examples examples/StringPuzzles.java
//   tenure -cp target/examples StringPuzzles 2 1 3 4
//   tenure -cp target/examples StringPuzzles 1 2 3 4
//
// Watch puzzle 2 change its answer with the order. A literal enters the string table when the first
// ldc of it runs, and not when its class is loaded.

public class StringPuzzles {
    /** javac joins the constants, so both sides are one entry of the constant pool. */
    static boolean joinedLiterals() {
        String joined = "he" + "llo";
        return joined == "hello";
    }

    /** If the table has no "hello" yet, intern() enters this very object, and the literal finds it. */
    static boolean joinedThenInterned() {
        String joined = new String("he") + new String("llo");
        joined.intern();
        return joined == "hello";
    }

    /** new always makes another object. */
    static boolean copied() {
        return new String("hello") == "hello";
    }

    /** The constructor's argument is in the table already, so intern() returns that and not the copy. */
    static boolean copiedThenInterned() {
        String copy = new String("hello");
        return copy.intern() == "hello" && copy != "hello";
    }

    public static void main(String[] puzzles) {
        for (String puzzle : puzzles) {
            boolean answer = switch (puzzle) {
                case "1" -> joinedLiterals();
                case "2" -> joinedThenInterned();
                case "3" -> copied();
                case "4" -> copiedThenInterned();
                default -> throw new IllegalArgumentException("there is no puzzle " + puzzle);
            };
            System.out.println("puzzle " + puzzle + ": " + answer);
        }
    }
}
