/** Prints the message of a NullPointerException. */
class NullMessage {
    static String text;

    public static void main(String[] args) {
        try {
            text.length();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }
}
