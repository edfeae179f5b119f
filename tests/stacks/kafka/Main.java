import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class Main {
    static final String BROKER = "127.0.0.1:9092";
    static final List<String> COMPRESSORS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    static final int EACH = 20_000;

    public static void main(String[] args) {
        for (String compressor : COMPRESSORS) {
            // While the topic is being made, a second request in flight could overtake a refused one, which is then lost.
            Map<String, Object> settings = Map.of("bootstrap.servers", BROKER, "compression.type", compressor,
                    "max.block.ms", 600_000, "max.in.flight.requests.per.connection", 1);
            try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
                for (int i = 0; i < EACH; i++) producer.send(new ProducerRecord<>("events", "k" + i, compressor + i));
            }
        }
        Map<String, Object> settings =
                Map.of("bootstrap.servers", BROKER, "group.id", "readers", "auto.offset.reset", "earliest");
        Map<Integer, Integer> hashes = new TreeMap<>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("events"));
            for (int seen = 0; seen < EACH * COMPRESSORS.size(); ) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    hashes.merge(record.partition(), record.value().hashCode(), (sum, next) -> 31 * sum + next);
                    seen++;
                }
            }
        }
        System.out.println(hashes);
    }
}
