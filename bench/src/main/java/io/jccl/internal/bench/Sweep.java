package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.BenchBuffers;
import io.jccl.internal.bench.measure.RankDiscovery;
import io.jccl.internal.bench.report.Summary;
import io.jccl.internal.bench.report.SweepReport;
import io.jccl.internal.bench.spec.SweepSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The benchmark of nccl-tests: one collective over a range of sizes, types, reductions and roots.
 *
 * @param reports only rank 0 uses them
 * @param gpus finds the names of this host's GPUs
 */
public record Sweep(
        SweepSpec plan,
        OptionalDouble requiredBusBandwidth,
        List<SweepReport> reports,
        @Nullable Path traceFile,
        Supplier<List<String>> gpus)
        implements Benchmark {
    public Sweep(
            SweepSpec plan, OptionalDouble requiredBusBandwidth, List<SweepReport> reports, @Nullable Path traceFile) {
        this(plan, requiredBusBandwidth, reports, traceFile, RankDiscovery::findGpus);
    }

    @Override
    public boolean run(Communicator comm) {
        List<SweepReport> ownReports = comm.rank() == 0 ? reports : List.of();
        plan.checkRoot(comm.size());
        long largestBytes = plan.sizes().largestBytes();
        Summary summary;
        try (var buffers =
                new BenchBuffers(comm, plan.memory(), largestBytes, plan.loop().callsPerIteration(), gpus)) {
            RankSweep sweep = new RankSweep(comm, plan, buffers);
            ownReports.forEach(report -> report.begin(plan, buffers.ranks()));
            try {
                sweep.run(row -> ownReports.forEach(report -> report.add(row)));
                summary = sweep.summarise(requiredBusBandwidth);
                if (traceFile != null) {
                    sweep.trace(traceFile);
                }
            } catch (RuntimeException e) {
                ownReports.forEach(report -> report.fail(String.valueOf(e.getMessage())));
                throw e;
            }
        }
        ownReports.forEach(report -> report.end(summary));
        // A rank that exited with a failure before the reports were written would have the launcher stop rank 0.
        comm.barrier();
        return summary.passed();
    }
}
