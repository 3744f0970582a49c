package io.jccl.internal.gpu.peer;

import io.jccl.internal.algorithm.GpuAlgorithms;
import io.jccl.internal.call.Call;
import io.jccl.schedule.Algorithm;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses among the algorithms with GPU windows, for one placement of the ranks. All ranks make the same choice. */
final class GpuAlgorithmSelector {
    private final GpuPlacement placement;
    private final PeerSetup setup;

    /** Null unless each rank reaches all others of its host. */
    private final @Nullable Algorithm direct;

    private @Nullable Algorithm ring;
    private boolean ringSought;

    GpuAlgorithmSelector(GpuPlacement placement, PeerSetup setup) {
        this.placement = placement;
        this.setup = setup;
        if (!placement.isFullyProven()) {
            direct = null;
        } else if (placement.topology().hosts() > 1) {
            direct = placement.isAnyGpuShared() ? GpuAlgorithms.HIERARCHICAL_ONE_RAIL : GpuAlgorithms.HIERARCHICAL;
        } else {
            // Kernels of ranks that share a GPU would only take turns on it.
            direct = placement.gpusOn(0) == 1 ? GpuAlgorithms.LEADER : GpuAlgorithms.PEERS;
        }
    }

    /** Returns whether some placement would have an algorithm for a call. */
    static boolean mayServe(Call call, boolean oneHost, boolean inOneStep) {
        return oneHost
                ? allowsDirect(call, inOneStep) || allows(call, GpuAlgorithms.RANK_ORDER_RING)
                : !inOneStep && allows(call, GpuAlgorithms.HIERARCHICAL);
    }

    /** Returns the algorithm for a call that passed {@link #mayServe}, or null if it must be staged after all. */
    @Nullable
    Algorithm choose(Call call, boolean inOneStep) {
        if (placement.topology().hosts() > 1 || (direct != null && allowsDirect(call, inOneStep))) {
            return direct;
        }
        return !inOneStep && allows(call, GpuAlgorithms.RANK_ORDER_RING) ? ring() : null;
    }

    private @Nullable Algorithm ring() {
        if (!ringSought) {
            List<Integer> order = setup.chooseRing(placement);
            ring = order.isEmpty() ? null : GpuAlgorithms.ring(order);
            ringSought = true;
        }
        return ring;
    }

    /** A reduction that must be done in one step overrules the user's choice of algorithms. */
    private static boolean allowsDirect(Call call, boolean inOneStep) {
        return inOneStep || allows(call, GpuAlgorithms.LEADER);
    }

    private static boolean allows(Call call, Algorithm algorithm) {
        return call.choice().selector().allows(algorithm, call.descriptor().collective());
    }
}
