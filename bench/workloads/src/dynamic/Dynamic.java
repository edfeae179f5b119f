import static java.lang.invoke.MethodType.methodType;

import bench.Calls;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** Reflection, method handles and proxies, as frameworks use them: `Dynamic OPERATION COUNT`. */
public class Dynamic {
    public interface Store {
        long price(int quantity);

        long weight(int quantity);

        long tax(int quantity);

        long stock(int quantity);
    }

    public static class Item implements Store {
        public int count = 2;
        public long cents = 250;
        public String name = "pen";
        public double grams = 8;

        public Item() {}

        public Item(String name) {
            this.name = name;
        }

        public long price(int quantity) {
            return cents * quantity;
        }

        public long weight(int quantity) {
            return (long) grams * quantity;
        }

        public long tax(int quantity) {
            return quantity / 5;
        }

        public long stock(int quantity) {
            return count - quantity;
        }
    }

    static final String[] METHODS = {"price", "weight", "tax", "stock"}, FIELDS = {"count", "cents", "name", "grams"};
    static final MethodHandle PRICE;
    static final VarHandle COUNT;

    static {
        try {
            MethodHandle price = MethodHandles.lookup().findVirtual(Item.class, "price", methodType(long.class, int.class));
            MethodHandle rotate = MethodHandles.lookup().findStatic(Long.class, "reverseBytes", methodType(long.class, long.class));
            PRICE = MethodHandles.filterReturnValue(price, rotate);
            COUNT = MethodHandles.lookup().findVarHandle(Item.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    static Store proxy(InvocationHandler handler) {
        return (Store) Proxy.newProxyInstance(Store.class.getClassLoader(), new Class<?>[] {Store.class}, handler);
    }

    static long copyField(Field field, Item from, Item to) throws IllegalAccessException {
        field.set(to, field.get(from));
        return to.count;
    }

    public static void main(String[] args) throws Exception {
        Item item = new Item(), other = new Item("ink");
        Method[] methods = new Method[4];
        Field[] fields = new Field[4];
        MethodHandle[] handles = new MethodHandle[4];
        for (int i = 0; i < 4; i++) {
            methods[i] = Item.class.getMethod(METHODS[i], int.class);
            fields[i] = Item.class.getField(FIELDS[i]);
            handles[i] = MethodHandles.lookup().unreflect(methods[i]);
        }
        Constructor<Item> constructor = Item.class.getConstructor(String.class);
        Store answering = proxy((self, method, arguments) -> (long) method.getName().length() + (int) arguments[0]);
        Store forwarding = proxy((self, method, arguments) -> method.invoke(item, arguments));
        Calls.repeat(
                args,
                switch (args[0]) {
                    case "invoke" -> i -> (long) methods[i & 3].invoke(item, i);
                    case "fields" -> i -> copyField(fields[i & 3], item, other);
                    case "construct" -> i -> constructor.newInstance(METHODS[i & 3]).name.length();
                    case "lookup" -> i -> Item.class.getMethod(METHODS[i & 3], int.class).getModifiers()
                            + Class.forName("Dynamic$Item").getField(FIELDS[i & 3]).getModifiers();
                    case "constant" -> i -> (long) PRICE.invokeExact(item, i) + (int) COUNT.getAndAdd(item, 1);
                    case "variable" -> i -> (long) handles[i & 3].invokeExact(item, i);
                    case "generic" -> i -> (Long) handles[i & 3].invoke((Object) item, (Object) i);
                    case "spread" -> i -> (Long) handles[i & 3].invokeWithArguments(item, i);
                    case "answer" -> i -> answering.price(i) + answering.tax(i);
                    case "forward" -> i -> forwarding.price(i) + forwarding.tax(i);
                    default -> throw new IllegalArgumentException(args[0]);
                });
    }
}
