package hello;

/** Greets. */
public class Hello {
    private Hello() {}

    /**
     * Prints the module's name.
     *
     * @param args unused
     */
    public static void main(String[] args) {
        System.out.println(Hello.class.getModule());
    }
}
