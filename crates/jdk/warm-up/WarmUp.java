import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the class library does before it becomes a boot image: the things that are slow the first time.
 *
 * <p>It must not make the library read a property that programs set for themselves before they need it, such as
 * those of logging, of the network and of the locale providers. It is one class, so it has no nested ones.
 * After a change: {@code javac --release 17 -g:none *.java}, with JDK 17.
 */
record WarmUp(String label, int quantity, long serial, double weight, boolean flagged) {
    static void run() throws Exception {
        List<WarmUp> rows = IntStream.range(0, 3).mapToObj(i -> new WarmUp("r" + i, i, i, i / 4.0, i > 1)).toList();
        lambdas(rows.get(1), 2, 3L);
        records(rows.get(0), rows.get(1));
        comparators(new ArrayList<>(rows));
        streams(rows);
        collectors(rows);
        collections();
        patterns();
        texts();
        print(concatenations("s", List.of(), 1, 2L, 0.5, 0.5f, 'c', true));
    }

    /** Each kind of target, and each count and kind of captured values, has forms of its own. */
    static void lambdas(WarmUp row, int i, long j) throws Exception {
        String a = row.label, b = a.trim(), c = b.strip(), d = c.intern();
        double w = row.weight;
        boolean z = row.flagged;
        Runnable[] captures = {
            () -> use(), () -> use(a), () -> use(a, b), () -> use(a, b, c), () -> use(a, b, c, d),
            () -> use(a, b, c, d, row), () -> use(i), () -> use(j), () -> use(w), () -> use(z), () -> use(a, i),
            () -> use(i, a), () -> use(a, j), () -> use(a, z), () -> use(a, b, i), row::hashCode,
        };
        Arrays.asList(captures).forEach(Runnable::run);
        Supplier<List<String>> constructor = ArrayList::new;
        Function<String, StringBuilder> unary = StringBuilder::new;
        Function<List<String>, Integer> ofInterface = List::size;
        Predicate<String> virtual = String::isEmpty;
        Predicate<Object> bound = a::equals;
        Consumer<Object> consumer = value -> use(value);
        BiConsumer<Object, Object> pairs = (key, value) -> use(key, value);
        BiFunction<Integer, Integer, Integer> boxing = Integer::sum;
        IntBinaryOperator primitive = Math::max;
        LongSupplier wide = () -> 1;
        Callable<String> callable = row::label;
        use(unary.andThen(Function.identity()).compose(String::valueOf).apply(a), ofInterface.apply(constructor.get()));
        use(virtual.negate().and(bound).or(virtual).test(a), boxing.apply(i, i), primitive.applyAsInt(i, i));
        use(wide.getAsLong(), callable.call());
        consumer.andThen(consumer).accept(a);
        pairs.accept(a, b);
    }

    static void records(WarmUp first, WarmUp second) {
        use(first.hashCode(), first.equals(second));
        try {
            use(first.toString());
        } catch (NullPointerException e) {
            // JDK 17 formats a record in the default locale, and here there is none. The call is linked by then.
        }
    }

    static String[] concatenations(String s, Object o, int i, long j, double d, float f, char c, boolean z) {
        return new String[] {
            "" + s, "a" + s, s + "z", "a" + s + "z", s + s, s + "," + s, "a" + s + "," + s + "z", s + s + s,
            "a" + s + "," + s + "," + s, "a" + s + "," + s + "," + s + "," + s + "z", "a" + o, "a" + o + "," + o,
            "" + i, "a" + i, i + "z", "a" + i + "z", "a" + i + "," + i, "a" + i + "," + i + "," + i,
            s + i, "a" + s + "," + i, "a" + i + "," + s, "a" + s + "," + s + "," + i, "a" + i + "," + s + "," + s,
            "a" + s + "," + i + "," + s, "a" + s + "," + i + "," + i, "a" + j, "a" + j + "z", "a" + s + "," + j,
            "a" + j + "," + s, "a" + j + "," + j, "a" + i + "," + j, "a" + d, "a" + s + "," + d, "a" + f, "a" + c, s + c, c + s,
            "a" + z, "a" + s + "," + z,
        };
    }

    static void comparators(List<WarmUp> rows) {
        rows.sort(Comparator.comparing(WarmUp::label).thenComparingInt(WarmUp::quantity).reversed());
        rows.sort(Comparator.comparingLong(WarmUp::serial).thenComparing(WarmUp::label, Comparator.reverseOrder()));
        rows.sort(Comparator.comparingDouble(WarmUp::weight).thenComparing(WarmUp::label, Comparator.naturalOrder()));
        use(Map.Entry.comparingByKey(), Map.Entry.comparingByValue());
    }

    static void streams(List<WarmUp> rows) {
        use(rows.stream().filter(WarmUp::flagged).map(WarmUp::label).distinct().sorted().skip(1).limit(2).toList());
        use(rows.stream().flatMap(Stream::of).count(), rows.stream().findFirst(), rows.stream().findAny());
        use(rows.stream().anyMatch(WarmUp::flagged), rows.stream().allMatch(WarmUp::flagged));
        use(rows.stream().toArray(WarmUp[]::new), rows.stream().toArray());
        use(rows.stream().max(Comparator.comparing(WarmUp::label)), rows.stream().map(WarmUp::label).reduce("", String::concat));
        use(rows.stream().mapToInt(WarmUp::quantity).sum(), rows.stream().mapToLong(WarmUp::serial).sum());
        use(rows.stream().mapToDouble(WarmUp::weight).sum(), DoubleStream.of(1, 2).average());
        use(IntStream.rangeClosed(1, 3).filter(i -> i > 1).map(i -> -i).boxed().toList(), IntStream.of(1, 2).max());
        use(IntStream.range(0, 2).toArray(), LongStream.range(0, 2).boxed().toList());
        Stream.concat(rows.stream(), Arrays.stream(rows.toArray())).forEach(WarmUp::use);
        use(Optional.of(rows).map(List::size).filter(size -> size > 0).orElseGet(() -> 0));
    }

    static void collectors(List<WarmUp> rows) {
        use(rows.stream().collect(Collectors.toList()), rows.stream().collect(Collectors.toSet()));
        use(rows.stream().collect(Collectors.toUnmodifiableList()), rows.stream().collect(Collectors.toUnmodifiableSet()));
        use(rows.stream().map(WarmUp::label).collect(Collectors.toCollection(TreeSet::new)));
        use(rows.stream().collect(Collectors.toMap(WarmUp::label, Function.identity())));
        use(rows.stream().collect(Collectors.toMap(WarmUp::flagged, WarmUp::quantity, Integer::sum, LinkedHashMap::new)));
        use(rows.stream().collect(Collectors.groupingBy(WarmUp::flagged)));
        use(rows.stream().collect(Collectors.groupingBy(WarmUp::flagged, TreeMap::new, Collectors.counting())));
        use(rows.stream().collect(Collectors.partitioningBy(WarmUp::flagged, Collectors.summingInt(WarmUp::quantity))));
        use(rows.stream().collect(Collectors.averagingInt(WarmUp::quantity)));
        use(rows.stream().collect(Collectors.averagingDouble(WarmUp::weight)));
        use(rows.stream().collect(Collectors.summingDouble(WarmUp::weight)));
        use(rows.stream().collect(Collectors.mapping(WarmUp::label, Collectors.joining(", "))));
        use(rows.stream().map(WarmUp::label).collect(Collectors.joining()));
    }

    static void collections() {
        List<Map<String, Integer>> maps = List.of(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>());
        for (Map<String, Integer> map : maps) {
            map.putAll(Map.of("a", 1, "b", 2));
            map.merge("a", 1, Integer::sum);
            map.computeIfAbsent("c", String::length);
            map.forEach((key, value) -> use(key, value));
            map.values().removeIf(value -> value > 1);
            use(map.toString(), new HashSet<>(map.keySet()), new ArrayDeque<>(map.entrySet()), Set.copyOf(map.keySet()));
        }
        use(Collections.unmodifiableList(maps).toString(), String.join(",", "a", "b"), "a,b".split(","));
    }

    static void patterns() {
        use(Pattern.compile("^(\\w+)\\s*[=:]\\s*(\\d{1,3}|[a-z]+?|[^,]\\S*.)$").matcher("a = 1").matches());
        use("a b".replaceAll("\\s+", " "), "a, b".split(",\\s*"), "a\nb".lines().count(), "A".toLowerCase(Locale.ROOT));
    }

    /** Much of the library's start-up goes through texts, of either width. This makes that code hot. */
    static void texts() {
        for (String word : List.of("an-item", "\u00e9\u20ac", "", "x")) {
            String text = (word + " ").repeat(40);
            StringBuilder all = new StringBuilder();
            for (String part : text.split("\\s+|_")) {
                all.append(part.startsWith(word) ? part.substring(part.length() / 2) : part).append('.');
            }
            use(text.replaceAll(" +", " "), text.toCharArray(), all.toString().hashCode());
        }
    }

    static void print(String[] lines) {
        PrintStream out = new PrintStream(new ByteArrayOutputStream(), true, StandardCharsets.UTF_8);
        out.println(lines[0]);
        out.println(lines.length);
        // With no locale, numbers are formatted without the locale providers.
        out.format((Locale) null, "%s %5d %08.3f %x %-3s%n", lines[1], 1, 0.5, 1, 'c');
    }

    static void use(Object... values) {}
}
