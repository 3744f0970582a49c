package io.jccl.internal.gpu.staging;

import io.jccl.CommBuffer;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Region;
import io.jccl.internal.path.PreparedCall;
import io.jccl.internal.path.RankContext;
import io.jccl.internal.path.SlotPath;
import io.jccl.internal.path.WideAverage;

/**
 * The data path that stages GPU buffers through pinned host memory. On the wire it is the same as {@link SlotPath}, so
 * in one call some ranks may have host buffers and others GPU buffers.
 */
public final class StagingPath extends SlotPath implements AutoCloseable {
    private final StagingMover mover;
    private final StreamOrdering ordering;
    private final ParallelLanes parallelLanes;

    public StagingPath(RankContext context, WideAverage wideAverage, StagingMover mover, StreamOrdering ordering) {
        super(context, wideAverage);
        this.mover = mover;
        this.ordering = ordering;
        parallelLanes = new ParallelLanes(context, ordering.waits());
    }

    @Override
    public PreparedCall prepare(Call call) {
        ordering.awaitReady(call);
        return super.prepare(call);
    }

    @Override
    protected void runSchedule(long signature) {
        if (runner().receives()) {
            context.exchange().finishAllGather();
        }
        if (parallelLanes.suit(call(), runner())) {
            parallelLanes.run(call(), runner(), signature, mover);
        } else {
            context.progress().await(runner().start(call(), signature, mover.moverOf(call())));
        }
    }

    /** Copies between any two buffers of this rank. No other rank is involved, so an error does not fail the job. */
    public void copy(CommBuffer from, CommBuffer to) {
        Region source = new Region();
        Region sink = new Region();
        source.point(from);
        sink.point(to);
        try {
            if (from.isOnDevice() || to.isOnDevice()) {
                ordering.awaitReadyToCopy(source, sink);
            }
            mover.copy(from.type(), source, 0, sink, 0, source.bytes());
            mover.complete();
        } finally {
            mover.reset();
        }
    }

    @Override
    public void reset() {
        parallelLanes.reset();
    }

    @Override
    public void close() {
        parallelLanes.close();
    }
}
