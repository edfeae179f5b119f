import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrimesTest {
    @ParameterizedTest
    @CsvSource({"10, 4", "1000, 168", "100000, 9592"})
    void counts(int limit, long count) {
        assertEquals(count, Primes.countBelow(limit));
    }

    @Test
    void refusesNegativeLimits() {
        assertThrows(IllegalArgumentException.class, () -> Primes.countBelow(-1));
    }

    @Test
    void runsOnTheVmOfTheBuild() {
        assertEquals(System.getenv("JAVA_HOME"), System.getProperty("java.home"));
    }
}
