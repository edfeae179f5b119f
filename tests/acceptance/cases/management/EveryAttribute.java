// A JMX console reads every attribute of every platform bean, and none of them may fail.

import static support.Check.check;
import static support.Check.show;

import java.lang.management.ManagementFactory;

import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

public class EveryAttribute {
    /** Thresholds that a pool lacks, and the boot class path, are refused by the JDK itself. */
    static boolean isOptional(String attribute) {
        return attribute.contains("Threshold") || attribute.equals("BootClassPath");
    }

    public static void main(String[] args) throws Throwable {
        System.gc();
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        int read = 0;
        for (ObjectName bean : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                try {
                    server.getAttribute(bean, attribute.getName());
                    read++;
                } catch (RuntimeMBeanException e) {
                    if (!isOptional(attribute.getName())) throw e;
                }
            }
        }
        check("many were read", read > 100);
        show("version", ManagementFactory.getRuntimeMXBean().getManagementSpecVersion());
    }
}
