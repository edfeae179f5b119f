// Libraries commit flight recorder events whether or not anything records, and ask first if they want more.
// @loose available: \[(true|false)\]

import static support.Check.show;
import static support.Check.warm;

import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;

public class RecorderEvents {
    @Name("example.Request")
    static class Request extends Event {
        @Label("Size")
        int size;
    }

    static int serve(int size) {
        Request event = new Request();
        event.begin();
        event.size = size;
        event.end();
        event.commit();
        return event.isEnabled() || event.shouldCommit() ? -1 : event.size;
    }

    public static void main(String[] args) {
        show("available", FlightRecorder.isAvailable());
        show("initialised", FlightRecorder.isInitialized());
        FlightRecorder.register(Request.class);
        FlightRecorder.addPeriodicEvent(Request.class, () -> show("FAILED the hook ran"));
        show("served", warm(RecorderEvents::serve));
        FlightRecorder.unregister(Request.class);
    }
}
