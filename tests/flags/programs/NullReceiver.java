/** Reads a field in a hot method, at last through null. */
class NullReceiver {
    int value = 1;

    static int read(NullReceiver holder) {
        return holder.value;
    }

    public static void main(String[] args) {
        NullReceiver holder = new NullReceiver();
        int sum = 0, caught = 0;
        for (int i = 0; i < 300_000; i++) {
            try {
                sum += read(i < 299_700 ? holder : null);
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        System.out.println("sum=" + sum + " caught=" + caught);
    }
}
