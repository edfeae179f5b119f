/** Makes one object that never escapes, and one that seldom does. */
class ShortLived {
    record Cell(int value) {}

    static Cell kept;

    static int step(int number) {
        Cell local = new Cell(number);
        Cell shared = new Cell(number);
        if (number % 10 == 0) kept = shared;
        return local.value() + 1;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += step(i);
        System.out.println("sum=" + sum + " kept=" + kept.value());
    }
}
