import java.lang.reflect.Field;
import jdk.internal.vm.annotation.Contended;
import sun.misc.Unsafe;

/** Prints where padded fields lie, and how many bytes a string takes. */
class Layout {
    static class Fields {
        int plain;
        @Contended int alone;
        @Contended("pair") int first;
        @Contended int alsoAlone;
        @Contended("pair") Object second;
    }

    static class Heir extends Fields {
        int own;
    }

    @Contended
    static class Whole {
        int inside;
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        for (Class<?> type : new Class<?>[] {Fields.class, Heir.class, Whole.class}) {
            for (Field field : type.getDeclaredFields()) {
                System.out.println(field.getName() + "=" + unsafe.objectFieldOffset(field));
            }
        }
        Field cell = Class.forName("java.util.concurrent.atomic.Striped64$Cell").getDeclaredField("value");
        System.out.println("cell=" + unsafe.objectFieldOffset(cell));
        long value = unsafe.objectFieldOffset(String.class.getDeclaredField("value"));
        System.out.println("literal=" + ((byte[]) unsafe.getObject("four", value)).length);
        System.out.println("made=" + ((byte[]) unsafe.getObject("FOUR".toLowerCase(), value)).length);
    }
}
