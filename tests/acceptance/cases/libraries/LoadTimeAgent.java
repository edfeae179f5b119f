// An agent that transforms classes as they load, as Gradle's and those of coverage tools do.
// @agent Can-Redefine-Classes: false

import static support.Check.check;
import static support.Check.show;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.List;

public class LoadTimeAgent implements ClassFileTransformer {
    private static Instrumentation instrumentation;

    static class Changed {
        static String word() {
            return "before";
        }
    }

    static class Kept {
        static String word() {
            return "before";
        }
    }

    /** First needed inside the transformer, which is then not shown it. */
    static class Rewriter {
        static byte[] rewrite(byte[] bytes) {
            String text = new String(bytes, StandardCharsets.ISO_8859_1);
            return text.replace("before", "after!").getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    @Override
    public byte[] transform(
            Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name.equals("java/text/Annotation")) show(name, module, loader, old);
        if (!name.startsWith("LoadTimeAgent")) return null;
        show(name, module.isNamed(), loader == getClass().getClassLoader(), domain != null);
        return Rewriter.rewrite(bytes);
    }

    public static void premain(String options, Instrumentation given) {
        show("premain", options, given.isRedefineClassesSupported(), given.isRetransformClassesSupported());
        instrumentation = given;
    }

    public static void main(String[] args) {
        LoadTimeAgent transformer = new LoadTimeAgent();
        instrumentation.addTransformer(transformer);
        show("with", Changed.word(), new java.text.Annotation(1).getValue());
        instrumentation.removeTransformer(transformer);
        show("without", Kept.word());

        check("all classes", List.of(instrumentation.getAllLoadedClasses()).contains(Kept.class));
        check("initiated", !List.of(instrumentation.getInitiatedClasses(null)).contains(Kept.class));
        show("size", instrumentation.getObjectSize(new long[101]) - instrumentation.getObjectSize(new long[1]));
    }
}
