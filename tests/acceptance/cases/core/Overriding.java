// Which method a call selects, where packages, visibility and default methods decide.

import static support.Check.show;
import static support.Check.thrown;

import support.Assembler;
import support.Loader;

public class Overriding {
    static Assembler type(String header, String supertypes, String method) {
        Assembler type = new Assembler(header, supertypes.split(" "));
        if (!header.contains("interface")) type.constructor();
        String name = header.substring(header.lastIndexOf(' ') + 1);
        return method == null
                ? type
                : type.method(method + " ()Ljava/lang/Object;", "ldc " + name + ", areturn");
    }

    /** Calls `m` on a new `receiver` from a new class in the package of `declarer`. */
    static Object call(Loader loader, String opcode, String declarer, String receiver)
            throws Throwable {
        String caller = declarer + "Caller" + receiver.replace('/', '_');
        String make = "new " + receiver + ", dup, invokespecial " + receiver + " <init> ()V, ";
        return loader.run(
                new Assembler("public " + caller)
                        .method(
                                "public static run ()Ljava/lang/Object;",
                                make + opcode + " " + declarer + " m ()Ljava/lang/Object;, areturn"));
    }

    public static void main(String[] args) throws Throwable {
        String object = "java/lang/Object";
        Loader loader = new Loader();
        loader.define(type("public p/A", object, "m"));
        loader.define(type("public q/Outside", "p/A", "public m"));
        loader.define(type("public p/Back", "q/Outside", "m"));
        loader.define(type("public p/Widened", "p/A", "public m"));
        loader.define(type("public q/Through", "p/Widened", "public m"));
        loader.define(type("public p/Private", "p/A", "private m"));
        for (String receiver : "q/Outside p/Back p/Widened q/Through p/Private".split(" "))
            show("A.m on " + receiver, call(loader, "invokevirtual", "p/A", receiver));
        show("Outside.m on Back", call(loader, "invokevirtual", "q/Outside", "p/Back"));

        loader.define(type("public interface I", object, "public m"));
        loader.define(type("public interface J", object + " I", "public m"));
        loader.define(type("public interface K", object, "public m"));
        loader.define(type("public Specific", object + " I J", null));
        loader.define(type("public Inherits", "p/Widened I", null));
        loader.define(type("public Torn", object + " I K", null));
        loader.define(type("public Narrow", object + " I", "m"));
        show("most specific", call(loader, "invokeinterface", "I", "Specific"));
        show("default through a class", call(loader, "invokevirtual", "Specific", "Specific"));
        show("a class beats a default", call(loader, "invokeinterface", "I", "Inherits"));
        thrown("not public", () -> call(loader, "invokeinterface", "I", "Narrow"));
        thrown("not implemented", () -> call(loader, "invokeinterface", "K", "Specific"));
        try {
            call(loader, "invokeinterface", "I", "Torn");
        } catch (IncompatibleClassChangeError e) {
            show("two defaults", "refused");
        }

        loader.define(type("public Sealed", object, "public final m"));
        thrown("overrides final", () -> loader.define(type("public Breaks", "Sealed", "public m")));
    }
}
