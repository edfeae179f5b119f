import java.util.stream.IntStream;

public class Primes {
    static long countBelow(int limit) {
        if (limit < 0) throw new IllegalArgumentException("negative");
        return IntStream.range(2, limit).filter(Primes::isPrime).count();
    }

    private static boolean isPrime(int n) {
        return IntStream.rangeClosed(2, (int) Math.sqrt(n)).noneMatch(d -> n % d == 0);
    }

    public static void main(String[] args) {
        System.out.println(countBelow(1000));
    }
}
