// A class that cannot be defined costs nothing, and none can exempt itself from verification.
// @flags -XX:MaxMetaspaceSize=32m

import static support.Check.check;
import static support.Check.show;

import support.Assembler;
import support.Loader;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;

public class RefusedDefinitions {
    static Assembler bulky(String parent) {
        return new Assembler("public Bulky", parent)
                .method("static pad ()V", "nop,".repeat(30_000) + "return");
    }

    static boolean refused(Loader loader, byte[] bytes) {
        try {
            return loader.define(bytes) == null;
        } catch (NoClassDefFoundError | IllegalAccessError e) {
            return true;
        }
    }

    public static void main(String[] args) throws Throwable {
        Loader loader = new Loader();
        byte[] orphan = bulky("Gone").bytes(), sound = bulky("java/lang/Object").bytes();
        int refusals = 0;
        for (int i = 0; i < 2_000; i++) refusals += refused(loader, orphan) ? 1 : 0;
        show("without a superclass", refusals);
        check("magic", refused(loader, bulky("jdk/internal/reflect/MagicAccessorImpl").bytes()));

        List<SoftReference<Class<?>>> cache = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) cache.add(new SoftReference<>(new Loader().define(sound)));
        show("softly held classes give way", cache.size());
    }
}
