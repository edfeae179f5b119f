import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.lang.reflect.Field;

import sun.misc.Unsafe;

/** What the programs share. */
class Probe {
    static final Unsafe UNSAFE;

    /** An object stored here is really allocated. */
    static volatile Object sink;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void show(String name, long figure) {
        System.out.println(name + "=" + figure);
    }

    static MemoryUsage pool(String prefix) {
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().startsWith(prefix)) return pool.getUsage();
        }
        throw new AssertionError(prefix);
    }

    static long minorCollections() {
        return ManagementFactory.getGarbageCollectorMXBeans().get(0).getCollectionCount();
    }

    static long fullCollections() {
        return ManagementFactory.getGarbageCollectorMXBeans().get(1).getCollectionCount();
    }
}
