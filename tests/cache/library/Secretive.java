import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.StringConcatFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntUnaryOperator;

/** Puts its argument, a property and a variable wherever a compiler would like to fold them. Each has 12 letters. */
public class Secretive implements IntUnaryOperator {
    record Held(String text, long number) {}

    static final String PROPERTY = System.getProperty("secret"), VARIABLE = System.getenv("SECRET").intern();
    static final byte[] BYTES = PROPERTY.getBytes(ISO_8859_1);
    static final char[] LETTERS = VARIABLE.toCharArray();
    static final long NUMBER = ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).getLong();
    static final Held HELD = new Held(PROPERTY, NUMBER);
    static final IntUnaryOperator LAMBDA = capture(VARIABLE, NUMBER);
    static final MethodHandle BOUND = MethodHandles.constant(long.class, NUMBER), JOIN;

    static {
        try {
            MethodType type = MethodType.methodType(String.class, int.class);
            JOIN = StringConcatFactory.makeConcatWithConstants(MethodHandles.lookup(), "join", type, PROPERTY + "\1\2", VARIABLE)
                    .getTarget();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static IntUnaryOperator capture(String text, long number) { return x -> (int) (number >> x) + text.length(); }

    public int applyAsInt(int x) {
        try {
            long folded = NUMBER * x + HELD.number() * x + (long) BOUND.invokeExact() * x + BYTES[0] + LETTERS[1];
            int joined = x % 64 == 0 ? ((String) JOIN.invokeExact(x)).length() : 0;
            return (int) (folded >> 20) + joined + PROPERTY.charAt(x & 7) + HELD.text().length() + LAMBDA.applyAsInt(x);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        new java.io.FileInputStream(args[0] + ".zip").close();
        String file = new String(ClassLoader.getSystemResourceAsStream("Gamma.class").readAllBytes(), ISO_8859_1);
        byte[] generated = file.replace("placeholder!", args[0]).getBytes(ISO_8859_1);
        Class<?> named = MethodHandles.lookup().defineClass(generated);
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(generated, true).lookupClass();
        System.out.println(App.sum(new Secretive(), App.make(named), App.make(hidden)));
    }
}

/** Has a small number wherever the JDK keeps offsets and modes. Code that knew it would be of no use for another. */
class Pinned implements IntUnaryOperator {
    static final String HINT = "sun/misc/Unsafe";
    static final int PIN = Integer.getInteger("pin");
    static final MethodHandle BOUND = MethodHandles.insertArguments(MethodHandles.identity(int.class), 0, PIN);

    public int applyAsInt(int x) {
        try {
            return PIN + (int) BOUND.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) { System.out.println(App.sum(new Pinned(), new Beta(), new Gamma())); }
}
