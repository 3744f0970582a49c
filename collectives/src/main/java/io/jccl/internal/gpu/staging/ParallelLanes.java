package io.jccl.internal.gpu.staging;

import io.jccl.internal.api.CustomOp;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Call.GpuState;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.path.HostMover;
import io.jccl.internal.path.RankContext;
import io.jccl.internal.progress.LaneWorker;
import io.jccl.internal.progress.Pollable;
import io.jccl.internal.run.ScheduleRunner;
import org.jspecify.annotations.Nullable;

/**
 * Runs the two lanes of a long staged call on a thread each. One CPU cannot keep up with a fast network, and a program
 * that computes on a GPU leaves CPUs idle. Each thread does all of its lane's work, because passing tiles from one
 * CPU's cache to another's costs as much as it saves. The thread that runs the calls owns it.
 */
final class ParallelLanes implements AutoCloseable {
    /** A call of fewer slots does not make up for waking a thread. */
    private static final int FEWEST_SLOTS = 16;

    /** The second thread, and its own mover. */
    private record Second(LaneWorker worker, StagingMover mover) {}

    private final RankContext context;
    private final Fabric fabric;
    private final GpuWaits waits;
    private @Nullable Second second;

    ParallelLanes(RankContext context, GpuWaits waits) {
        this.context = context;
        this.waits = waits;
        fabric = context.fabric();
    }

    /** A program's host memory may be confined to its thread, and a custom operation may not be thread-safe. */
    boolean suit(Call call, ScheduleRunner runner) {
        return fabric.stagingThreads() > 1
                && call.totalBytes(fabric.size()) >= (long) FEWEST_SLOTS * fabric.slotBytes()
                && !runner.perThreadRunners().isEmpty()
                && !context.runners().isTracing()
                && (call.gpuState() == GpuState.ON_PROXY || call.isWhollyOnOneGpu())
                && !(call.op() instanceof CustomOp);
    }

    /** If this throws, the second thread has stopped working on the call, and {@link #reset} must follow. */
    void run(Call call, ScheduleRunner runner, long signature, StagingMover mover) {
        if (second == null) {
            HostMover host = new HostMover(context.workspace(), fabric.size());
            second = new Second(new LaneWorker(fabric.rank()), new StagingMover(host, fabric.size(), waits));
        }
        Second other = second;
        try {
            if (call.isOnDevice()) {
                other.mover().assist(mover);
            }
            Pollable kept = runner.perThreadRunners().getFirst().start(call, signature, mover.moverOf(call));
            Pollable handedOff = runner.perThreadRunners()
                    .getLast()
                    .start(call, signature, other.mover().moverOf(call));
            context.progress().await(other.worker().share(kept, handedOff));
        } finally {
            other.worker().recall();
        }
        reset();
    }

    /** Resets the second thread's mover. That may wait for the GPU, so report a failure to the peers first. */
    void reset() {
        if (second != null) {
            second.mover().reset();
        }
    }

    @Override
    public void close() {
        if (second != null) {
            second.worker().close();
        }
    }
}
