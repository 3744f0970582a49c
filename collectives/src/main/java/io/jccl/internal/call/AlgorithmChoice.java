package io.jccl.internal.call;

import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.algorithm.AlgorithmSelector;
import io.jccl.internal.model.Tuning;
import io.jccl.schedule.Topology;

/**
 * The algorithms that a call may use.
 *
 * @param text the filter in its canonical form
 */
public record AlgorithmChoice(AlgorithmSelector selector, String text) {
    public static AlgorithmChoice of(AlgorithmFilter filter, Topology topology, boolean sharedMemory) {
        return of(filter, topology, sharedMemory, Tuning.NONE);
    }

    public static AlgorithmChoice of(AlgorithmFilter filter, Topology topology, boolean sharedMemory, Tuning tuning) {
        return new AlgorithmChoice(new AlgorithmSelector(topology, sharedMemory, filter, tuning), filter.toString());
    }
}
