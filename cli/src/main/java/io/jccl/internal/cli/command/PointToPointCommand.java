package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.PointToPointBenchmark;
import io.jccl.internal.bench.spec.PointToPointSpec;
import io.jccl.internal.bench.spec.PointToPointSpec.Pattern;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.cli.option.Converters;
import io.jccl.internal.cli.option.MemoryOptions;
import io.jccl.internal.cli.option.SizeRange;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl bench latency}, {@code bw} and {@code bibw}. */
abstract class PointToPointCommand extends BenchmarkCommand {
    private static final int MOST_ITERATIONS = 10_000_000;
    private static final int WIDEST_WINDOW = 65_536;

    @Mixin
    private SizeRange range = new SizeRange("1", "4M");

    @Option(
            names = {"-f", "--stepfactor"},
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Factor between sizes. Default: 2.")
    private int factor = 2;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Timed iterations. Default: 1000 for latency and 200 for bandwidth, and a tenth above 8K.")
    private int iterations = PointToPointSpec.BY_SIZE;

    @Option(
            names = {"-w", "--warmup_iters"},
            paramLabel = "N",
            converter = Converters.NotNegative.class,
            description = "Untimed iterations at each size. Default: 5.")
    private int warmupIterations = 5;

    @Mixin
    private MemoryOptions memory = new MemoryOptions();

    private final Pattern pattern;

    @Command(name = "latency", header = "Measure the latency between two ranks, as osu_latency and ib_write_lat do.")
    static final class Latency extends PointToPointCommand {
        Latency() {
            super(Pattern.LATENCY);
        }
    }

    abstract static class Windowed extends PointToPointCommand {
        @Option(
                names = {"-W", "--window"},
                paramLabel = "N",
                converter = Converters.Positive.class,
                description = "Messages in an iteration. Default: 64.")
        private int window = 64;

        Windowed(Pattern pattern) {
            super(pattern);
        }

        @Override
        int window() {
            return window;
        }
    }

    @Command(name = "bw", header = "Measure the bandwidth from one rank to another, as osu_bw and ib_write_bw do.")
    static final class Bandwidth extends Windowed {
        Bandwidth() {
            super(Pattern.BW);
        }
    }

    @Command(name = "bibw", header = "Measure the bandwidth between two ranks both ways at once, as osu_bibw does.")
    static final class TwoWayBandwidth extends Windowed {
        TwoWayBandwidth() {
            super(Pattern.BIBW);
        }
    }

    PointToPointCommand(Pattern pattern) {
        this.pattern = pattern;
    }

    int window() {
        return 1;
    }

    @Override
    Benchmark benchmark() {
        if (job.hosts.processes != null && job.hosts.processes * job.threads != 2) {
            throw new IllegalArgumentException("This benchmark needs 2 ranks. Pass --np 2.");
        }
        if (Math.max(iterations, warmupIterations) > MOST_ITERATIONS || window() > WIDEST_WINDOW) {
            throw new IllegalArgumentException("At most %d iterations fit, and %d messages in a window."
                    .formatted(MOST_ITERATIONS, WIDEST_WINDOW));
        }
        Sizes sizes = range.sizes(spec.commandLine(), null, factor);
        PointToPointSpec exchange =
                new PointToPointSpec(pattern, sizes, iterations, warmupIterations, window(), memory.memory());
        return new PointToPointBenchmark(exchange, job.jitWarmup(), System.out);
    }
}
