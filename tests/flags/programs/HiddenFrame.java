import java.util.function.ToIntFunction;

/** Prints the innermost frame of an exception that a method reference's generated class throws. */
class HiddenFrame {
    public static void main(String[] args) {
        ToIntFunction<String> length = String::length;
        try {
            length.applyAsInt(null);
        } catch (NullPointerException e) {
            System.out.print(e.getStackTrace()[0].getMethodName());
        }
    }
}
