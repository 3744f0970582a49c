package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.BenchBuffers;
import io.jccl.internal.bench.measure.JitWarmup;
import io.jccl.internal.bench.measure.PointToPointLoop;
import io.jccl.internal.bench.measure.RankDiscovery;
import io.jccl.internal.bench.measure.Rounds;
import io.jccl.internal.bench.report.ExchangeTable;
import io.jccl.internal.bench.report.RankList;
import io.jccl.internal.bench.report.Samples;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.PointToPointSpec;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The latency and bandwidth between two ranks, measured as OSU's and perftest's programs do. Rank 0 has the clock. */
public record PointToPointBenchmark(PointToPointSpec exchange, Duration jitWarmup, PrintStream out)
        implements Benchmark {
    private static final long LARGEST_WARMUP_BYTES = 1 << 20;
    private static final int WARMUP_ITERATIONS = 20;

    @Override
    public boolean run(Communicator comm) {
        if (comm.size() != 2) {
            throw new IllegalArgumentException(
                    "This benchmark needs 2 ranks, and the job has " + comm.size() + ". Pass --np 2.");
        }
        BufferSpec memory = exchange.memory();
        RankList roster = RankDiscovery.take(
                comm, memory.kind() == BufferSpec.Kind.DEVICE ? RankDiscovery.findGpus() : List.of());
        try (BenchBuffers buffers = new BenchBuffers(comm, roster, memory, exchange.bufferBytes(), 1)) {
            warmUp(comm, buffers);
            ExchangeTable table = new ExchangeTable(exchange, out);
            if (comm.rank() == 0) {
                table.begin(roster);
            }
            long allWrong = 0;
            for (long bytes : exchange.sizes().bytes()) {
                PointToPointLoop volley = new PointToPointLoop(comm, exchange, buffers, bytes);
                volley.time(exchange.warmupIterations());
                double[] micros = volley.time(exchange.iterationsAt(bytes));
                long wrong = volley.countWrongBytes();
                allWrong += wrong;
                if (comm.rank() == 0) {
                    table.add(bytes, new Samples(micros), wrong);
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
}
