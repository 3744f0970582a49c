package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.OverlapBenchmark;
import io.jccl.internal.cli.option.RoundOptions;
import io.jccl.internal.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl bench overlap}. */
@Command(name = "overlap", header = "Measure how much of an asynchronous all-reduce hides behind computation.")
final class OverlapCommand extends BenchmarkCommand {
    @Option(names = "--size", paramLabel = "SIZE", description = "Bytes to all-reduce. Default: 16M.")
    private String size = "16M";

    @Mixin
    private RoundOptions roundOptions = new RoundOptions();

    @Override
    Benchmark benchmark() {
        return new OverlapBenchmark(
                Units.parseBytes(size), roundOptions.iterations, roundOptions.rounds(job.jitWarmup()), System.out);
    }
}
