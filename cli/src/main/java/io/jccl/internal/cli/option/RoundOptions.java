package io.jccl.internal.cli.option;

import io.jccl.internal.bench.measure.Rounds;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The options of the benchmarks that alternate between the variants that they compare. */
public final class RoundOptions {
    @Option(
            names = "--rounds",
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Rounds, in each of which every variant runs. Default: 11.")
    private int count = 11;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Timed iterations in each round. Default: 10.")
    public int iterations = 10;

    public Rounds rounds(Duration jitWarmup) {
        return new Rounds(count, jitWarmup);
    }
}
