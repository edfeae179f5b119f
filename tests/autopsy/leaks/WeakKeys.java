import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;

/** The values of a weak map refer to their keys, so no entry ever goes. */
public class WeakKeys {
    static class Widget {}

    record Style(Widget owner, char[] rules) {}

    static class Theme {
        static final Theme CURRENT = new Theme();
        final Map<Widget, Style> styles = Collections.synchronizedMap(new WeakHashMap<>());
    }

    public static void main(String[] args) {
        while (true) {
            Widget widget = new Widget();
            Theme.CURRENT.styles.put(widget, new Style(widget, new char[100]));
        }
    }
}
