import sun.misc.Signal;

/** Says whether the VM lets Java code handle SIGTERM. */
class HandleSignal {
    public static void main(String[] args) {
        try {
            Signal.handle(new Signal("TERM"), signal -> {});
            System.out.println("handled");
        } catch (IllegalArgumentException e) {
            System.out.println("left alone");
        }
    }
}
