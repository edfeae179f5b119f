/** Has a hot loop that can be vectorised. */
class Fill {
    static void fill(int[] numbers) {
        for (int i = 0; i < numbers.length; i++) numbers[i] = 3 * i;
    }

    public static void main(String[] args) {
        int[] numbers = new int[1000];
        for (int i = 0; i < 200; i++) fill(numbers);
        System.out.print("last=".concat(Integer.toString(numbers[999])).concat("\n"));
    }
}
