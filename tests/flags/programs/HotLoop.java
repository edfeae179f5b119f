/** Calls one method often and another once. */
class HotLoop {
    static int count(int bits) {
        return Integer.bitCount(bits);
    }

    static void report(long sum) {
        System.out.print("sum=".concat(Long.toString(sum)).concat("\n"));
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += count(i);
        report(sum);
    }
}
