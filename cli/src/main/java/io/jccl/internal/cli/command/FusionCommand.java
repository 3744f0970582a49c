package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.FusionBenchmark;
import io.jccl.internal.cli.option.Converters;
import io.jccl.internal.cli.option.RoundOptions;
import io.jccl.internal.util.Units;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl bench fusion}. */
@Command(name = "fusion", header = "Compare many small all-reduces in one group with as many separate calls.")
public final class FusionCommand extends BenchmarkCommand {
    @Option(names = "--tensors", paramLabel = "N", converter = Converters.Positive.class, description = "Default: 200.")
    int tensors = 200;

    @Option(names = "--size", paramLabel = "SIZE", description = "Bytes in each tensor. Default: 1K.")
    String size = "1K";

    @Mixin
    RoundOptions turns = new RoundOptions();

    public FusionCommand(BenchHost host) {
        super(host);
    }

    @Override
    Benchmark benchmark(CommandLine command, List<String> arguments) {
        return new FusionBenchmark(
                tensors, Units.parseBytes(size), turns.iterations, turns.rounds(job.jitWarmup()), System.out);
    }
}
