// Keeps one core busy with a large heap and many threads, for measuring what the open explorer costs.

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

public class Busy {
    static final int ENTRIES = 1_000_000;
    static volatile Object sink;

    public static void main(String[] args) {
        for (int i = 0; i < 100; i++) new Thread(() -> { while (true) LockSupport.park(); }).start();
        Map<Integer, String> live = new HashMap<>();
        for (int i = 0; i < ENTRIES; i++) live.put(i, i % 10 == 0 ? ("value " + i).intern() : "value " + i);
        System.out.println("ready");
        for (int i = 0; ; i = (i + 7919) % ENTRIES) sink = live.get(i) + i;
    }
}
