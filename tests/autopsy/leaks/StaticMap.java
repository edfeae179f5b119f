import java.util.HashMap;
import java.util.Map;

/** A cache that never evicts. */
public class StaticMap {
    record Session(String user, byte[] state) {}

    static final Map<String, Session> SESSIONS = new HashMap<>();

    static Session open(String user) {
        return SESSIONS.computeIfAbsent(user, name -> new Session(name, new byte[200]));
    }

    public static void main(String[] args) {
        for (long i = 0; ; i++) {
            open("secret-" + i);
        }
    }
}
