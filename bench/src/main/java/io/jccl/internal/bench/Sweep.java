package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.BenchBuffers;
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
        SweepSpec sweep,
        OptionalDouble requiredBusBandwidth,
        List<SweepReport> reports,
        @Nullable Path traceFile,
        Supplier<List<String>> gpus)
        implements Benchmark {

    @Override
    public boolean run(Communicator comm) {
        List<SweepReport> ownReports = comm.rank() == 0 ? reports : List.of();
        sweep.checkRoot(comm.size());
        long largestBytes = sweep.sizes().largestBytes();
        Summary summary;
        try (var buffers = new BenchBuffers(
                comm, sweep.memory(), largestBytes, sweep.loop().callsPerIteration(), gpus)) {
            RankSweep rankSweep = new RankSweep(comm, sweep, buffers);
            ownReports.forEach(report -> report.begin(sweep, buffers.ranks()));
            try {
                rankSweep.run(row -> ownReports.forEach(report -> report.add(row)));
                summary = rankSweep.summarise(requiredBusBandwidth);
                if (traceFile != null) {
                    rankSweep.trace(traceFile);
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
