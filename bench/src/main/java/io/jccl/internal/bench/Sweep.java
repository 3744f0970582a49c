package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.RankDiscovery;
import io.jccl.internal.bench.report.RankList;
import io.jccl.internal.bench.report.Summary;
import io.jccl.internal.bench.report.SweepReport;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.SweepSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The benchmark of nccl-tests: one collective over a range of sizes, types, reductions and roots. */
public final class Sweep implements Benchmark {
    private final SweepSpec plan;
    private final OptionalDouble requiredBusBandwidth;
    private final List<SweepReport> reports;
    private final @Nullable Path traceFile;
    private final Supplier<List<String>> gpus;

    /** Only rank 0 touches the reports. */
    public Sweep(
            SweepSpec plan, OptionalDouble requiredBusBandwidth, List<SweepReport> reports, @Nullable Path traceFile) {
        this(plan, requiredBusBandwidth, reports, traceFile, RankDiscovery::findGpus);
    }

    Sweep(
            SweepSpec plan,
            OptionalDouble requiredBusBandwidth,
            List<SweepReport> reports,
            @Nullable Path traceFile,
            Supplier<List<String>> gpus) {
        this.plan = plan;
        this.requiredBusBandwidth = requiredBusBandwidth;
        this.reports = reports;
        this.traceFile = traceFile;
        this.gpus = gpus;
    }

    @Override
    public boolean run(Communicator comm) {
        List<SweepReport> ownReports = comm.rank() == 0 ? reports : List.of();
        RankList roster =
                RankDiscovery.take(comm, plan.memory().kind() == BufferSpec.Kind.DEVICE ? gpus.get() : List.of());
        Summary summary;
        try (RankSweep sweep = new RankSweep(comm, roster, plan)) {
            ownReports.forEach(report -> report.begin(plan, roster));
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
