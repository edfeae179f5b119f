/** Links one class. */
class Link {
    public static void main(String[] args) throws ClassNotFoundException {
        try {
            Class.forName("Small");
            System.out.println("linked");
        } catch (VerifyError e) {
            System.out.println("VerifyError");
        }
    }
}
