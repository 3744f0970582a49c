package io.jccl.internal.gpu.staging;

import io.jccl.internal.api.CustomOp;
import io.jccl.internal.call.Call;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.path.HostMover;
import io.jccl.internal.progress.LaneWorker;
import io.jccl.internal.progress.Pollable;
import io.jccl.internal.run.Mover;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.internal.run.Workspace;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the two lanes of a long staged call on a thread each. One CPU cannot keep up with a fast wire, and a program
 * that computes on a GPU leaves CPUs idle. Each thread does all of its lane's work, since handing tiles from one CPU's
 * cache to another's costs as much as it saves. The thread that runs the calls owns it.
 */
public final class ParallelLanes implements AutoCloseable {
    /** A shorter call does not make up for waking a thread. */
    private static final int FEWEST_SLOTS = 16;

    /** What the second thread works with. */
    private record Second(LaneWorker helper, HostMover hostMover, StagingMover stagingMover) {}

    private final Fabric fabric;
    private final Workspace workspace;
    private final GpuWaits waits;
    private final long fewestBytes;
    private @Nullable Second second;

    public ParallelLanes(Fabric fabric, Workspace workspace, GpuWaits waits) {
        this.fabric = fabric;
        this.workspace = workspace;
        this.waits = waits;
        fewestBytes = fabric.stagingThreads() > 1 ? (long) FEWEST_SLOTS * fabric.slotBytes() : Long.MAX_VALUE;
    }

    /** The program's host memory may be confined to its thread, and its own operation may expect one at a time. */
    public boolean suit(Call call, ScheduleRunner plan, long totalBytes) {
        return totalBytes >= fewestBytes
                && !plan.halves().isEmpty()
                && (call.isPumped() || call.isWhollyOnOneGpu())
                && !(call.op() instanceof CustomOp);
    }

    /** If it throws, the second thread has let go of the call, and {@link #forget} must follow. */
    public void run(Call call, ScheduleRunner plan, long signature, Mover callersMover, Consumer<Pollable> waiter) {
        Second other = second();
        try {
            Mover helpersMover = other.hostMover();
            if (callersMover instanceof StagingMover staged) {
                other.stagingMover().assist(staged);
                helpersMover = other.stagingMover();
            }
            Pollable kept = plan.halves().getFirst().start(call, signature, callersMover);
            Pollable lent = plan.halves().getLast().start(call, signature, helpersMover);
            waiter.accept(other.helper().share(kept, lent));
        } finally {
            other.helper().recall();
        }
        forget();
    }

    /** Ends a call as {@link StagingMover#reset} does. It may wait for the GPU, so report a failure first. */
    public void forget() {
        if (second != null) {
            second.hostMover().reset();
            second.stagingMover().reset();
        }
    }

    @Override
    public void close() {
        if (second != null) {
            second.helper().close();
        }
    }

    private Second second() {
        if (second == null) {
            HostMover host = new HostMover(workspace, fabric.size());
            second = new Second(new LaneWorker(fabric.rank()), host, new StagingMover(host, fabric.size(), waits));
        }
        return second;
    }
}
