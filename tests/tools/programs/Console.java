import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.VirtualMachine;
import java.util.Arrays;
import javax.management.MBeanException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Reaches a process as jconsole does, and prints some of what it finds. */
public class Console {
    public static void main(String[] arguments) throws Exception {
        VirtualMachine vm = VirtualMachine.attach(arguments[0]);
        System.out.println("colour=" + vm.getSystemProperties().get("colour"));
        System.out.println("command=" + vm.getAgentProperties().get("sun.java.command"));
        try {
            vm.loadAgent("agent.jar");
        } catch (AgentLoadException | java.io.IOException e) {
            System.out.println(e.getMessage());
        }
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(vm.startLocalManagementAgent()))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            System.out.println("pid=" + server.getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid"));
            ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            Arrays.stream(server.getMBeanInfo(commands).getOperations())
                    .forEach(operation -> System.out.println("operation " + operation.getName()));
            System.out.println(server.invoke(commands, "vmVersion", null, null));
            for (String option : new String[] {"-l", "-x"}) {
                Object[] words = {new String[] {option}};
                try {
                    System.out.println(
                            server.invoke(commands, "threadPrint", words, new String[] {String[].class.getName()}));
                } catch (MBeanException | RuntimeMBeanException e) {
                    System.out.println(e.getCause());
                }
            }
        }
    }
}
