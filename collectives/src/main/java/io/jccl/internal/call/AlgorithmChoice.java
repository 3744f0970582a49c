package io.jccl.internal.call;

import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.algorithm.AlgorithmSelector;
import io.jccl.internal.algorithm.LinkCosts;
import io.jccl.internal.model.Tuning;
import io.jccl.schedule.Topology;

/**
 * The algorithms that a call may use.
 *
 * @param text the filter in its canonical form
 */
public record AlgorithmChoice(AlgorithmSelector selector, String text) {
    public static AlgorithmChoice of(AlgorithmFilter filter, Topology topology, LinkCosts links) {
        return of(filter, topology, links, Tuning.NONE);
    }

    public static AlgorithmChoice of(AlgorithmFilter filter, Topology topology, LinkCosts links, Tuning tuning) {
        return new AlgorithmChoice(new AlgorithmSelector(topology, links, filter, tuning), filter.toString());
    }
}
