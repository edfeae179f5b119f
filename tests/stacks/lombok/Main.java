import java.util.List;
import lombok.Builder;
import lombok.NonNull;
import lombok.Singular;
import lombok.SneakyThrows;
import lombok.Value;
import lombok.With;
import lombok.val;

public class Main {
    @Value
    @Builder
    static class Order {
        @NonNull String customer;
        @With int priority;
        @Singular List<String> items;
    }

    @SneakyThrows
    public static void main(String[] args) {
        val order = Order.builder().customer("a").item("tea").item("milk").build();
        System.out.println(order.withPriority(2) + " " + order.hashCode());
        Thread.sleep(1);
    }
}
