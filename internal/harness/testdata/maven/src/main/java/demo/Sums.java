package demo;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;

public class Sums {
    @Benchmark
    public void sum() {
        Blackhole.consumeCPU(1000);
    }
}
