import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Windows subscribe to a bus, which only a local variable holds, and never unsubscribe. */
public class Listeners {
    static class Bus {
        final List<Consumer<String>> subscribers = new CopyOnWriteArrayList<>();
    }

    static class Application {
        final Bus bus = new Bus();
    }

    static class Window {
        final int[] pixels = new int[4000];
        final Application application;

        Window(Application application) {
            this.application = application;
            application.bus.subscribers.add(event -> pixels[0] = event.length());
        }
    }

    public static void main(String[] args) {
        Application application = new Application();
        while (true) {
            new Window(application);
        }
    }
}
