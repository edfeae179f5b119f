// A handler that has never run still gets the stack that the overflow's frames have left.
// @flags -Xcomp

public class ColdOverflowHandler {
    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static int descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    static int recover(boolean overflows) {
        try {
            return overflows ? overflow(0) : 0;
        } catch (StackOverflowError expected) {
            return descend(500);
        }
    }

    public static void main(String[] args) {
        recover(false);
        for (int i = 0; i < 3; i++) System.out.println(recover(true));
    }
}
