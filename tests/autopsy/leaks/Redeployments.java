import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;

/** Each deployment has a loader of its own, and registers one object with its container. */
public class Redeployments {
    public static class Driver {}

    static class DeploymentLoader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static final Set<Object> REGISTERED_DRIVERS = new HashSet<>();

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = Redeployments.class.getResourceAsStream("Redeployments$Driver.class")) {
            bytes = in.readAllBytes();
        }
        while (true) {
            REGISTERED_DRIVERS.add(new DeploymentLoader().define(bytes).getConstructor().newInstance());
        }
    }
}
