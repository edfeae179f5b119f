// invokespecial in an interface checks its receiver, which the verifier cannot.

import static support.Check.show;
import static support.Check.thrown;

import java.util.function.Consumer;

import support.Assembler;
import support.Loader;

public class SpecialReceiver {
    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Throwable {
        Loader loader = new Loader();
        String object = "java/lang/Object", takesObject = "(Ljava/lang/Object;)V";
        Class<?> type =
                loader.define(
                        new Assembler("public interface I", object, "java/util/function/Consumer")
                                .method("private own ()V", "return")
                                .method(
                                        "public accept " + takesObject,
                                        "aload_1, invokespecial I own ()V interface, return"));
        Class<?> impl = loader.define(new Assembler("public C", object, type.getName()).constructor());
        Consumer<Object> call = (Consumer<Object>) impl.getConstructor().newInstance();
        thrown("at the first call", () -> call.accept("text"));
        thrown("once linked", () -> call.accept("text"));
        int refused = 0;
        for (int i = 1; i <= 300_000; i++) {
            try {
                call.accept(i % 100_000 == 0 ? "text" : call);
            } catch (IllegalAccessError e) {
                refused++;
            }
        }
        show("once hot", refused);
    }
}
