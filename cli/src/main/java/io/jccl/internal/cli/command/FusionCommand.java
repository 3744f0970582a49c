package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.FusionBenchmark;
import io.jccl.internal.cli.option.Converters;
import io.jccl.internal.cli.option.RoundOptions;
import io.jccl.internal.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl bench fusion}. */
@Command(name = "fusion", header = "Compare many small all-reduces in one group with as many separate calls.")
final class FusionCommand extends BenchmarkCommand {
    @Option(
            names = "--tensors",
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "The number of all-reduces. Default: 200.")
    private int tensors = 200;

    @Option(names = "--size", paramLabel = "SIZE", description = "Bytes in each tensor. Default: 1K.")
    private String size = "1K";

    @Mixin
    private RoundOptions roundOptions = new RoundOptions();

    @Override
    Benchmark benchmark() {
        return new FusionBenchmark(
                tensors,
                Units.parseBytes(size),
                roundOptions.iterations,
                roundOptions.rounds(job.jitWarmup()),
                System.out);
    }
}
