package sample;

import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

@State(Scope.Benchmark)
public class Sample {
    final AtomicLong counter = new AtomicLong();

    @Benchmark
    public void allocate(Blackhole blackhole) {
        blackhole.consume(new byte[1030]);
    }

    @Benchmark
    @Threads(2)
    @BenchmarkMode(Mode.SampleTime)
    public long contend() {
        return counter.incrementAndGet();
    }
}
