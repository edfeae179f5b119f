/** Shows how deep recursion goes, and how much of it the error's trace keeps. */
class Overflow extends Probe {
    static int depth;

    static void recurse() {
        depth++;
        recurse();
    }

    public static void main(String[] args) {
        try {
            recurse();
        } catch (StackOverflowError e) {
            show("depth", depth);
            show("trace", e.getStackTrace().length);
        }
    }
}
