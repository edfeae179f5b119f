import com.sun.management.HotSpotDiagnosticMXBean;

import java.lang.management.ManagementFactory;

/** Prints the value and the origin of each flag that is named. */
class Ask {
    public static void main(String[] names) {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : names) {
            System.out.println(bean.getVMOption(name).getValue() + " " + bean.getVMOption(name).getOrigin());
        }
    }
}
