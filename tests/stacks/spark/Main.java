import java.util.List;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.launcher.JavaModuleOptions;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

public class Main {
    public static void main(String[] args) {
        if (args.length > 0) {
            System.out.println(JavaModuleOptions.defaultModuleOptions());
            return;
        }
        SparkSession spark = SparkSession.builder().getOrCreate();
        var words = JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(List.of("to be or", "not to be"), 2)
                .flatMap(line -> List.of(line.split(" ")).iterator());
        System.out.println(new TreeMap<>(words.mapToPair(word -> new Tuple2<>(word, 1)).reduceByKey(Integer::sum).collectAsMap()));

        String table = "file://" + System.getProperty("user.dir") + "/table";
        spark.range(0, 500_000, 1, 4).selectExpr("id % 5 AS kind", "hash(id) AS value", "string(id) AS text")
                .write().mode("overwrite").parquet(table);
        spark.read().parquet(table).createOrReplaceTempView("t");
        System.out.println(spark.sql("SELECT kind, sum(value), count(DISTINCT text) FROM t GROUP BY kind ORDER BY kind").collectAsList());
        spark.stop();
    }
}
