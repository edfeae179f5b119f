// A program for the tests of stepping's goals.

public class Walk {
    static int twice(int n) {
        return 2 * n;
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 3; i++) sum += twice(i);
        double half = Math.abs(-0.5);
        try {
            sum /= args.length;
        } catch (ArithmeticException e) {
            System.gc();
        }
        while (!Thread.interrupted()) sum++;
    }
}
