// The wording of errors from parsing, verifying and linking, which people search for and tools match on.

import static support.Check.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import support.Assembler;
import support.Check.Action;
import support.Loader;

public class LinkageMessages {
    private static final String OBJECT = "java/lang/Object";

    /** Prints the error up to its instruction, without identity hashes. */
    static void error(String label, Action action) {
        try {
            action.run();
            show(label, "no error");
        } catch (Throwable e) {
            show(label, e.toString().split("\n  Reason:")[0].replaceAll(" @\\w{4,}", "").trim());
        }
    }

    static void run(String label, String descriptor, String code) {
        error(label, () -> new Loader().run(runner("A", descriptor, code)));
    }

    static Assembler runner(String name, String descriptor, String code) {
        return new Assembler("public " + name).method("public static run " + descriptor, code);
    }

    /** Defines a class T of its own, though its parent has one. */
    static final class Child extends ClassLoader {
        Child(Assembler... inherited) {
            super(new Loader());
            ((Loader) getParent()).define(new Assembler("public T"));
            for (Assembler source : inherited) ((Loader) getParent()).define(source);
            define(new Assembler("public T"));
        }

        Class<?> define(Assembler source) {
            byte[] bytes = source.bytes();
            return defineClass(null, bytes, 0, bytes.length);
        }

        void use(String code) throws Throwable {
            Assembler user = new Assembler("public U").method("static <clinit> ()V", code + ", return");
            Class.forName(define(user).getName(), true, this);
        }
    }

    static Assembler withMethod(String declaration, String... supertypes) {
        return new Assembler(declaration, supertypes).method("public m (LT;)V", "return");
    }

    static void loaders() {
        Assembler base = withMethod("public B").field("public static f LT;");
        Assembler face = new Assembler("public interface I").method("public abstract m (LT;)V", null);
        error("field", () -> new Child(base).use("getstatic B f LT;"));
        error("method", () -> new Child(base).use("aconst_null, aconst_null, invokevirtual B m (LT;)V"));
        error("override", () -> new Child(base).define(withMethod("public C", "B")).getMethods());
        error("implementation", () -> new Child(face).define(withMethod("public C", OBJECT, "I")).getMethods());
        error("default", () -> {
            Child child = new Child(withMethod("public interface J"));
            child.define(face);
            child.define(new Assembler("public C", OBJECT, "I", "J")).getMethods();
        });
        error("invisible", () -> new Child(new Assembler("p/Shy")).use("new p/Shy"));
        error("duplicate", () -> new Child().define(new Assembler("public T")));
    }

    static void selection() {
        Loader loader = new Loader();
        loader.define(new Assembler("public interface I").method("public m ()V", "return"));
        loader.define(
                new Assembler("public interface J", OBJECT, "I")
                        .method("public abstract m ()V", null)
                        .method("public abstract clone ()Ljava/lang/Object;", null));
        loader.define(new Assembler("public C", OBJECT, "J").constructor());
        loader.define(new Assembler("abstract q/Abstract"));
        String call = "new C, dup, invokespecial C <init> ()V, ";
        error("abstract again", () -> loader.run(runner("A", "()V", call + "invokevirtual C m ()V, return")));
        error("not public", () -> loader.run(runner("B", "()V", call + "invokeinterface J clone ()Ljava/lang/Object;, return")));
        error("superclass", () -> loader.define(new Assembler("D", "q/Abstract")));

        loader.define(new Assembler("public abstract Middle").constructor().method("public abstract hashCode ()I", null));
        loader.define(new Assembler("public Last", "Middle").constructor());
        String hash = "new Last, dup, invokespecial Last <init> ()V, invokevirtual java/lang/Object hashCode ()I";
        error("selected", () -> loader.run(runner("E", "()I", hash + ", ireturn")));
    }

    /** Before version 51, a narrower method in between stops an override. */
    static void transitiveOverride(int version) throws Throwable {
        Loader loader = new Loader();
        loader.define(new Assembler("public p/A").constructor().method("public m ()I", "iconst_1, ireturn"));
        loader.define(new Assembler("public p/B", "p/A").constructor().method("m ()I", "iconst_2, ireturn"));
        Assembler last = new Assembler("public q/C", "p/B").version(version).constructor();
        last.method("public m ()I", "iconst_3, ireturn");
        last.method("public static run ()I", "new q/C, dup, invokespecial q/C <init> ()V, invokevirtual p/A m ()I, ireturn");
        show("override in version " + version, loader.run(last));
    }

    abstract static class Abstract {
        abstract void m();
    }

    static class Victim {}

    public static void main(String[] args) throws Throwable {
        error("class name", () -> new Loader().define(new Assembler("A").field("f L;")));
        error("constructor", () -> new Loader().define(new Assembler("interface I").method("public <init> ()I", "return")));
        run("no value", "()I", "return");
        run("a value", "()V", "iconst_1, ireturn");
        run("protected", "()V", "ldc text, invokevirtual java/lang/Object finalize ()V, return");
        run("dimensions", "()V", "iconst_1, anewarray " + "[".repeat(255) + "I, return");
        loaders();
        selection();
        transitiveOverride(50);
        transitiveOverride(51);

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandles.Lookup inside = MethodHandles.privateLookupIn(Abstract.class, lookup);
        error("special", () -> inside.findSpecial(Abstract.class, "m", MethodType.methodType(void.class), Abstract.class));

        // In a descriptor, a hidden class's name means the ordinary class of that name.
        Assembler impostor = new Assembler("LinkageMessages$Victim").method("self ()LLinkageMessages$Victim;", "aload_0, areturn");
        support.Check.thrown("impostor", () -> lookup.defineHiddenClass(impostor.bytes(), true));
    }
}
