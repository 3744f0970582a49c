package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.internal.bench.measure.BenchBuffers;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.bench.spec.Workload;
import io.jccl.internal.model.Inspectable;
import io.jccl.internal.model.Layout;
import io.jccl.internal.model.Tuning;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Measures which algorithm is fastest at each size, and hands the {@link Tuning} to rank 0.
 *
 * @param contenders the names to try for each collective
 * @param out where rank 0 prints its progress
 */
public record Tuner(
        Map<Workload, List<String>> contenders,
        Sizes sizes,
        BufferSpec memory,
        Duration jitWarmup,
        PrintStream out,
        Consumer<Tuning> onResult)
        implements Benchmark {
    @Override
    public boolean run(Communicator comm) {
        Layout layout = ((Inspectable) comm).layout();
        if (comm.size() == 1) {
            throw new IllegalArgumentException("A lone rank has nothing to tune. Start the job as for jccl bench.");
        }
        print(comm, "# Tuning " + layout + ". Times are in microseconds.");
        try (BenchBuffers buffers = new BenchBuffers(comm, memory, sizes.largestBytes(), 1)) {
            RankTuning run = new RankTuning(this, comm, buffers);
            contenders.forEach(run::tune);
            if (comm.rank() == 0) {
                onResult.accept(run.result(layout));
            }
        }
        comm.barrier();
        return true;
    }

    void print(Communicator comm, String line) {
        if (comm.rank() == 0) {
            out.println(line);
        }
    }

    List<Long> sizesOf(Workload workload) {
        return workload == Workload.BARRIER
                ? List.of(0L)
                : sizes.stream().boxed().toList();
    }
}
