package io.jccl.internal.bench;

import io.jccl.Communicator;

/** A benchmark, which every rank of a job runs. Rank 0 prints the results. */
@FunctionalInterface
public interface Benchmark {
    /**
     * Runs one rank's part. Several ranks may call one benchmark at once.
     *
     * @return whether the results were right, which is the same on all ranks
     * @throws IllegalArgumentException if the job or the machine does not suit the settings
     */
    boolean run(Communicator comm);
}
