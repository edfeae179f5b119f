import java.io.File;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Opens a dump of Subject with VisualVM's library, and prints what that finds in it. */
public class ReadDump {
    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[0]));
        for (JavaClass type : heap.getAllClasses()) {
            // The library counts the objects that stand for classes apart.
            int mirrors = type.getName().equals("java.lang.Class") ? heap.getAllClasses().size() : 0;
            System.out.println("count " + (type.getInstancesCount() + mirrors) + " " + type.getName());
        }
        printValues(heap);
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof JavaFrameGCRoot frame
                    && frame.getInstance().getJavaClass().getName().equals("Subject$OnlyOnStack")) {
                System.out.println("held by " + frame.getThreadGCRoot().getStackTrace()[frame.getFrameNumber()]);
            }
        }
        Set<Long> reached = reachable(heap);
        heap.getAllInstancesIterator().forEachRemaining(instance -> {
            if (!reached.contains(instance.getInstanceId())) {
                System.out.println("unreachable " + instance.getJavaClass().getName());
            }
        });
    }

    static void printValues(Heap heap) {
        JavaClass subject = heap.getJavaClassByName("Subject");
        System.out.println("answer=" + subject.getValueOfStaticField("answer"));
        Instance sample = ((ObjectArrayInstance) subject.getValueOfStaticField("SAMPLES")).getValues().get(1233);
        TreeMap<String, String> fields = new TreeMap<>();
        for (FieldValue field : sample.getFieldValues()) {
            fields.put(field.getField().getName(), field instanceof ObjectFieldValue reference
                    ? reference.getInstance().getJavaClass().getName()
                    : field.getValue());
        }
        fields.compute("c", (name, value) -> Integer.toHexString(value.charAt(0)));
        System.out.println(fields);
        List<String> large = ((PrimitiveArrayInstance) subject.getValueOfStaticField("LARGE")).getValues();
        System.out.println("last=" + large.get(large.size() - 1));
        for (Instance array : ((ObjectArrayInstance) subject.getValueOfStaticField("ARRAYS")).getValues()) {
            System.out.print(new ArrayList<>(((PrimitiveArrayInstance) array).getValues()));
        }
        System.out.println();
    }

    /** The objects that references of any strength lead to from the roots. */
    static Set<Long> reachable(Heap heap) {
        Set<Long> reached = new HashSet<>();
        Deque<Long> work = new ArrayDeque<>();
        heap.getGCRoots().forEach(root -> work.add(root.getInstance().getInstanceId()));
        while (!work.isEmpty()) {
            long id = work.pop();
            if (!reached.add(id)) {
                continue;
            }
            Instance instance = heap.getInstanceByID(id);
            JavaClass mirrored = heap.getJavaClassByID(id);
            List<Instance> targets = new ArrayList<>();
            for (FieldValue field : mirrored != null ? mirrored.getStaticFieldValues() : instance.getFieldValues()) {
                targets.add(field instanceof ObjectFieldValue reference ? reference.getInstance() : null);
            }
            if (instance instanceof ObjectArrayInstance array) {
                targets.addAll(array.getValues());
            }
            work.add(instance.getJavaClass().getJavaClassId());
            targets.stream().filter(target -> target != null).forEach(target -> work.add(target.getInstanceId()));
        }
        return reached;
    }
}
