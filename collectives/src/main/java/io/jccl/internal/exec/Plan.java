package io.jccl.internal.exec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lowered schedule. It is made once, and runs one call at a time. */
final class Plan implements Work {
    /** How far a GPU's copies to the host run ahead of the lanes, which share them. */
    private static final int STEPS_FORESEEN = 30;

    private final LaneCursor[] lanes;
    private final LinkOperand[] outbound;
    private final Offers[] offers;
    private final List<Integer> windowedPeers;
    private final List<Plan> halves;
    private final boolean receives;
    private Mover mover = (_, _, _, _) -> {};
    private @Nullable Call call;
    private int lanesLeft;
    private boolean flushed;
    private boolean staged;
    private boolean pausesWhenSent;

    /** Takes one operand for each link that the lanes send on. */
    Plan(
            List<LaneCursor> lanes,
            List<LinkOperand> outbound,
            List<Offers> offers,
            List<Integer> windowedPeers,
            List<Plan> halves) {
        this.halves = halves;
        this.lanes = lanes.toArray(LaneCursor[]::new);
        this.outbound = outbound.toArray(LinkOperand[]::new);
        this.offers = offers.toArray(Offers[]::new);
        this.windowedPeers = windowedPeers;
        receives = lanes.stream().anyMatch(LaneCursor::receives);
    }

    /** Returns whether it takes a slot from any link. */
    boolean receives() {
        return receives;
    }

    /** Returns the ranks whose buffers its steps touch. */
    List<Integer> windowedPeers() {
        return windowedPeers;
    }

    /** Returns two plans that do the same together, and may run on a thread each; or none. */
    List<Plan> halves() {
        return halves;
    }

    void reportTo(@Nullable Tracer tracer) {
        for (LaneCursor lane : lanes) {
            lane.reportTo(tracer);
        }
    }

    @SuppressWarnings("ReferenceEquality") // As in Call, unchanged references are not stored again.
    Plan start(Call next, long signature, Mover nextMover) {
        if (mover != nextMover) {
            mover = nextMover;
            staged = nextMover instanceof StagingMover;
        }
        lanesLeft = 0;
        flushed = false;
        for (LaneCursor lane : lanes) {
            lane.start(next, signature);
            lanesLeft += lane.isDone() ? 0 : 1;
        }
        for (Offers link : offers) {
            link.start();
        }
        if (call != next) {
            call = next;
        }
        return this;
    }

    /** While this is set, a call counts as done once it has filled its last slot. Its links must need no flushing. */
    Plan pauseWhenSent(boolean pauses) {
        pausesWhenSent = pauses;
        return this;
    }

    @Override
    public boolean advance(@Nullable Blockers blockers) {
        Call running = call;
        boolean progress = false;
        for (Offers link : offers) {
            link.advance();
        }
        for (LaneCursor lane : lanes) {
            if (running != null && !lane.isDone()) {
                if (staged) {
                    lane.lookAhead(running, mover, Math.ceilDiv(STEPS_FORESEEN, lanes.length));
                }
                progress |= lane.advance(running, mover, blockers);
                lanesLeft -= lane.isDone() ? 1 : 0;
            }
        }
        if (!progress || lanesLeft == 0) {
            flushed = flush(blockers);
        }
        if (isDone()) {
            mover.settle();
            return true;
        }
        return progress;
    }

    /** A call is over only when its slots need no more pushing, since this rank may never call again. */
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
                    blockers.add(sink);
                }
            }
        }
        return all;
    }
}
