package shop;

import jakarta.persistence.*;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.client.RestClient;

@SpringBootApplication
public class Shop {
    static final int CLIENTS = 8, ORDERS = 200;

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args)) {
            var client = RestClient.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
            var pool = Executors.newFixedThreadPool(CLIENTS);
            var work = IntStream.range(0, CLIENTS).<Callable<Long>>mapToObj(n -> () -> shop(client, "c" + n)).toList();
            for (var total : pool.invokeAll(work)) System.out.println("result " + total.get());
            pool.shutdown();
            System.out.println("result " + context.getBean(Purchases.class).count());
        }
    }

    static long shop(RestClient client, String customer) {
        long sum = 0;
        for (int price = 0; price < ORDERS; price++) {
            client.post().uri("/purchases").body(new Request(customer, price)).retrieve().toBodilessEntity();
            sum += client.get().uri("/totals/{customer}", customer).retrieve().body(Long.class);
        }
        return sum;
    }
}

record Request(String customer, int price) {}

@Entity
class Purchase {
    @Id @GeneratedValue Long id;
    String customer;
    int price;
}

interface Purchases extends JpaRepository<Purchase, Long> {
    List<Purchase> findByCustomer(String customer);
}

@RestController
class Counter {
    private final Purchases purchases;

    Counter(Purchases purchases) {
        this.purchases = purchases;
    }

    @Transactional
    @PostMapping("/purchases")
    public void buy(@RequestBody Request request) {
        Purchase purchase = new Purchase();
        purchase.customer = request.customer();
        purchase.price = request.price();
        purchases.save(purchase);
    }

    @GetMapping("/totals/{customer}")
    public long total(@PathVariable String customer) {
        return purchases.findByCustomer(customer).stream().mapToLong(purchase -> purchase.price).sum();
    }
}
