import com.sun.management.UnixOperatingSystemMXBean;

import java.lang.management.ManagementFactory;

/** Prints the soft limit on open files. */
class OpenFiles {
    public static void main(String[] args) {
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.out.println(system.getMaxFileDescriptorCount());
    }
}
