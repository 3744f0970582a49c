package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.cli.option.JobOptions;
import java.io.IOException;
import java.util.List;

/** Where a benchmark runs: in processes that this one starts, or in this one because it was started so. */
public interface BenchHost {
    /**
     * Returns the exit status.
     *
     * @param arguments those of the {@code jccl} command, from which the benchmark was made
     */
    int run(Benchmark benchmark, JobOptions job, List<String> arguments) throws IOException, InterruptedException;
}
