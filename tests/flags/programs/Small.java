/** A class to define many times, or to break. */
class Small {
    static int number() {
        return 0x1234;
    }
}
