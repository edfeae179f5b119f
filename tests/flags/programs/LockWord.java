import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Prints the lock word of an object that one thread has locked often, and then after another has. */
class LockWord {
    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        StringBuffer lock = new StringBuffer();
        for (int i = 0; i < 20_000; i++) lock.length();
        System.out.println("alone=" + unsafe.getInt(lock, 4L));
        Thread other = new Thread(lock::length);
        other.start();
        other.join();
        lock.length();
        System.out.println("shared=" + unsafe.getInt(lock, 4L));
    }
}
