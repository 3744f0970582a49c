package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.BenchBuffers;
import io.jccl.internal.bench.measure.JitWarmup;
import io.jccl.internal.bench.measure.PointToPointLoop;
import io.jccl.internal.bench.measure.Rounds;
import io.jccl.internal.bench.report.Figures;
import io.jccl.internal.bench.report.RankList;
import io.jccl.internal.bench.report.Samples;
import io.jccl.internal.bench.spec.PointToPointSpec;
import io.jccl.internal.bench.spec.PointToPointSpec.Pattern;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The latency and bandwidth between two ranks, measured as OSU's and perftest's programs do. Rank 0 has the clock. */
public record PointToPointBenchmark(PointToPointSpec exchange, Duration jitWarmup, PrintStream out)
        implements Benchmark {
    private static final long LARGEST_WARMUP_BYTES = 1 << 20;
    private static final int WARMUP_ITERATIONS = 20;

    /** The first two columns are those of OSU's table. */
    private static final String ROW = "%12s  %10s  %10s  %10s  %10s  %10s  %10s  %8s  %7s";

    @Override
    public boolean run(Communicator comm) {
        if (comm.size() != 2) {
            throw new IllegalArgumentException(
                    "This benchmark needs 2 ranks, and the job has " + comm.size() + ". Pass --np 2.");
        }
        try (BenchBuffers buffers = new BenchBuffers(comm, exchange.memory(), exchange.bufferBytes(), 1)) {
            warmUp(comm, buffers);
            if (comm.rank() == 0) {
                printHeading(buffers.ranks());
            }
            long allWrong = 0;
            for (long bytes : exchange.sizes().bytes()) {
                PointToPointLoop volley = new PointToPointLoop(comm, exchange, buffers, bytes);
                volley.time(exchange.warmupIterations());
                double[] micros = volley.time(exchange.iterationsAt(bytes));
                long wrong = volley.countWrongBytes();
                allWrong += wrong;
                if (comm.rank() == 0) {
                    printRow(bytes, new Samples(micros), wrong);
                }
            }
            if (comm.rank() == 0) {
                out.println(Rounds.verdict(allWrong));
            }
            return allWrong == 0;
        }
    }

    private void warmUp(Communicator comm, BenchBuffers buffers) {
        long largest = Math.min(exchange.sizes().largestBytes(), LARGEST_WARMUP_BYTES);
        long smallest = Math.min(exchange.sizes().minBytes(), largest);
        List<Runnable> steps = Stream.of(smallest, (long) Math.sqrt((double) smallest * largest), largest)
                .map(bytes -> new PointToPointLoop(comm, exchange, buffers, bytes))
                .<Runnable>map(volley -> () -> volley.time(WARMUP_ITERATIONS))
                .toList();
        JitWarmup.run(comm, jitWarmup, steps);
    }

    private void printHeading(RankList roster) {
        String memory = switch (exchange.memory().kind()) {
            case OWN -> "the caller's own";
            case ALLOCATED -> "from allocate";
            case DEVICE -> "on " + roster.members().getFirst().deviceName();
        };
        String what = exchange.pattern() == Pattern.LATENCY
                ? "half a round trip, in microseconds"
                : "MB/s, over windows of " + exchange.window() + " messages";
        out.println("# JCCL " + exchange.pattern().name().toLowerCase(Locale.ROOT) + ": " + what);
        out.println("# " + roster.summary() + ", buffers: " + memory);
        String names = Figures.format(ROW, "size (B)", "mean", "best", "p50", "p90", "p99", "worst", "iters", "#wrong");
        out.println("#" + names.substring(1));
    }

    /** Takes the microseconds of each iteration. A percentile is of those, so in bandwidth a higher one is lower. */
    void printRow(long bytes, Samples micros, long wrong) {
        String[] figures = DoubleStream.of(
                        micros.mean(),
                        micros.min(),
                        micros.median(),
                        micros.percentile(90),
                        micros.percentile(99),
                        micros.max())
                .map(time -> time / exchange.messages())
                .map(each -> exchange.pattern() == Pattern.LATENCY ? each : bytes / each)
                .mapToObj(figure -> Figures.fit(figure, 10))
                .toArray(String[]::new);
        long iterations = micros.inOrder().count();
        out.println(Figures.format(
                ROW, bytes, figures[0], figures[1], figures[2], figures[3], figures[4], figures[5], iterations, wrong));
    }
}
