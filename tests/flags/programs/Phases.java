/** One site makes objects that are kept, and later objects that die at once. Another fills objects as it makes their parts. */
class Phases extends Probe {
    record Pair(long[] left, long[] right) {}

    static Pair pair(int value) {
        return new Pair(new long[] {value}, new long[] {-value});
    }

    static void fill(Pair[] pairs) {
        for (int i = 0; i < pairs.length; i++) pairs[i] = pair(i);
    }

    public static void main(String[] args) {
        Pair[][] kept = new Pair[Integer.parseInt(args[0])][1000];
        for (Pair[] pairs : kept) fill(pairs);
        Pair[] scratch = new Pair[1000];
        for (int i = 0; i < kept.length; i++) fill(scratch);
        long intact = 0;
        for (Pair[] pairs : kept) {
            for (int i = 0; i < pairs.length; i++) intact += pairs[i].left[0] == i && pairs[i].right[0] == -i ? 1 : 0;
        }
        show("intact", intact);
    }
}
