package io.jccl.internal.run;

import io.jccl.internal.call.Call;
import io.jccl.internal.progress.Blockers;
import io.jccl.internal.progress.Pollable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Steps through a lowered schedule for one call at a time. Each poll advances every lane as far as its links allow. */
public final class ScheduleRunner implements Pollable {

    private final LaneCursor[] lanes;
    private final LinkOperand[] outbound;
    private final ReceivePoster[] posters;
    private final List<Integer> windowedPeers;
    private final List<ScheduleRunner> perThreadRunners;
    private final boolean receives;
    private Mover mover = (_, _, _, _) -> {};
    private @Nullable Call call;
    private int lanesLeft;
    private boolean flushed;
    private int prefetchSteps;
    private boolean pausesWhenSent;

    /** Takes one operand for each link that the lanes send on. */
    ScheduleRunner(
            List<LaneCursor> lanes,
            List<LinkOperand> outbound,
            List<ReceivePoster> posters,
            List<Integer> windowedPeers,
            List<ScheduleRunner> perThreadRunners) {
        this.perThreadRunners = perThreadRunners;
        this.lanes = lanes.toArray(LaneCursor[]::new);
        this.outbound = outbound.toArray(LinkOperand[]::new);
        this.posters = posters.toArray(ReceivePoster[]::new);
        this.windowedPeers = windowedPeers;
        receives = lanes.stream().anyMatch(LaneCursor::receives);
    }

    /** Returns whether it takes a slot from any link. */
    public boolean receives() {
        return receives;
    }

    /** Returns the ranks whose buffers its steps touch. */
    public List<Integer> windowedPeers() {
        return windowedPeers;
    }

    /** Returns two runners that together do the same work and may run on a thread each, or else an empty list. */
    public List<ScheduleRunner> perThreadRunners() {
        return perThreadRunners;
    }

    public void reportTo(@Nullable Tracer tracer) {
        for (LaneCursor lane : lanes) {
            lane.reportTo(tracer);
        }
    }

    @SuppressWarnings("ReferenceEquality") // As in Call, unchanged references are not stored again.
    public ScheduleRunner start(Call next, long signature, Mover nextMover) {
        if (mover != nextMover) {
            mover = nextMover;
            prefetchSteps = Math.ceilDiv(nextMover.prefetchSteps(), Math.max(1, lanes.length));
        }
        lanesLeft = 0;
        flushed = false;
        for (LaneCursor lane : lanes) {
            lane.start(next, signature);
            lanesLeft += lane.isDone() ? 0 : 1;
        }
        for (ReceivePoster link : posters) {
            link.start();
        }
        if (call != next) {
            call = next;
        }
        return this;
    }

    /** While this is set, a call counts as done once it has filled its last slot. Its links must need no flushing. */
    public ScheduleRunner pauseWhenSent(boolean pauses) {
        pausesWhenSent = pauses;
        return this;
    }

    @Override
    public boolean advance(@Nullable Blockers blockers) {
        Call running = call;
        boolean progress = false;
        for (ReceivePoster link : posters) {
            link.advance();
        }
        for (LaneCursor lane : lanes) {
            if (running != null && !lane.isDone()) {
                if (prefetchSteps > 0) {
                    lane.prefetch(running, mover, prefetchSteps);
                }
                progress |= lane.advance(running, mover, blockers);
                lanesLeft -= lane.isDone() ? 1 : 0;
            }
        }
        if (!progress || lanesLeft == 0) {
            flushed = flush(blockers);
        }
        if (isDone()) {
            mover.complete();
            return true;
        }
        return progress;
    }

    /** A call is done only when its last slots have been flushed, since this rank may never poll again. */
    @Override
    public boolean isDone() {
        return pausesWhenSent ? hasSent() : lanesLeft == 0 && flushed;
    }

    private boolean hasSent() {
        for (LaneCursor lane : lanes) {
            if (!lane.hasSent()) {
                return false;
            }
        }
        return true;
    }

    private boolean flush(@Nullable Blockers blockers) {
        boolean all = true;
        for (LinkOperand sink : outbound) {
            if (!sink.flush()) {
                all = false;
                if (blockers != null) {
                    sink.addTo(blockers);
                }
            }
        }
        return all;
    }
}
