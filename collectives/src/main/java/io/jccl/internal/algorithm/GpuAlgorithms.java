package io.jccl.internal.algorithm;

import io.jccl.schedule.Algorithm;
import java.util.List;

/** The algorithms for buffers that kernels reach through windows. */
public final class GpuAlgorithms {
    /** For ranks on one GPU. It folds in rank order. */
    public static final Algorithm LEADER = WindowDirect.LEADER;

    /** For GPUs that all reach each other. It folds in rank order. */
    public static final Algorithm PEERS = WindowDirect.SHARED;

    /** Stands for every {@link #ring} where a filter is asked. */
    public static final Algorithm RANK_ORDER_RING = new WindowRing(List.of());

    /** Across hosts, where ranks share a GPU. */
    public static final Algorithm HIERARCHICAL_ONE_RAIL = HierarchicalWindowRing.ONE_RAIL;

    /** Across hosts, where each rank has a GPU. */
    public static final Algorithm HIERARCHICAL = HierarchicalWindowRing.ALL_RAILS;

    private GpuAlgorithms() {}

    /** Returns the ring that passes through the ranks in this order. */
    public static Algorithm ring(List<Integer> order) {
        return new WindowRing(List.copyOf(order));
    }
}
