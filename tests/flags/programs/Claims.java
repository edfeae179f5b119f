/** Shows the steps in which free memory falls while one thread allocates arrays of 1,024 bytes. */
class Claims extends Probe {
    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        long least = Long.MAX_VALUE, most = 0;
        for (int i = 0; i < 8000; i++) {
            long before = runtime.freeMemory();
            sink = new byte[1008];
            long step = before - runtime.freeMemory();
            // The first rounds also load classes.
            if (i < 10 || step == 0) continue;
            least = Math.min(least, step);
            most = Math.max(most, step);
        }
        show("least", least);
        show("most", most);
    }
}
