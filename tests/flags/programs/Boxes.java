/** Shows the greatest int that is boxed without a new object. */
class Boxes extends Probe {
    public static void main(String[] args) {
        int value = 0;
        while (Integer.valueOf(value + 1) == Integer.valueOf(value + 1)) value++;
        show("cached", value);
    }
}
