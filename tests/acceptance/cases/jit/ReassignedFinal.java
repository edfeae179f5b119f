// A class file from before Java 9 may assign its static finals again, and compiled code sees that.

import static support.Check.show;
import static support.Check.warm;

import java.util.function.IntSupplier;
import java.util.function.IntToLongFunction;

import support.Assembler;
import support.Loader;

public class ReassignedFinal {
    public static void main(String[] args) throws Throwable {
        Assembler type =
                new Assembler("public Counter", "java/lang/Object", "java/util/function/IntSupplier")
                        .constructor()
                        .field("static final count I")
                        .method("public getAsInt ()I", "getstatic Counter count I, ireturn")
                        .method("public static bump ()V", "iconst_1, putstatic Counter count I, return");
        Class<?> counter = new Loader().define(type);
        IntSupplier count = (IntSupplier) counter.getConstructor().newInstance();
        IntToLongFunction read = i -> count.getAsInt();
        show("before", warm(read));
        counter.getMethod("bump").invoke(null);
        show("after", warm(read));
    }
}
