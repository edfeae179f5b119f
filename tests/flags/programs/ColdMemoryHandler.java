/** Fills the heap under a handler that has never run, in a frame that has a removed object. */
public class ColdMemoryHandler {
    static final class Cell {
        int value;
    }

    static Object[] hoard;
    static int cleanups;

    static void fill(boolean forever) {
        do {
            hoard = new Object[] {forever ? hoard : null};
        } while (forever);
    }

    static int recover(int number, boolean fills) {
        Cell cell = new Cell();
        cell.value = number;
        try {
            fill(fills);
        } catch (OutOfMemoryError expected) {
            hoard = null;
            cell.value++;
        } finally {
            cleanups++;
        }
        return cell.value;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200_000; i++) recover(i, false);
        System.out.println(recover(41, true) + " " + cleanups);
    }
}
