package io.jccl.internal.flat;

import io.jccl.internal.fabric.LinkException;
import io.jccl.internal.progress.Blockers;
import io.jccl.internal.progress.Pollable;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.run.LinkOperand;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A schedule as flat arrays of steps, for calls of one tile. It gets the caller's buffers as arguments, so it holds
 * no reference to them and pays no write barrier. Only a call that stalls is stored, for the progress engine to poll.
 */
public final class FlatProgram implements Pollable {
    private final int slices;
    private final FlatLane[] lanes;
    private final LinkOperand[] outbound;
    private final boolean receives;
    private final ProgressEngine progress;

    // These describe a stalled call.
    private @Nullable FlatCall stalled;
    private long stalledSignature;
    private MemorySegment stalledInput = MemorySegment.NULL;
    private MemorySegment stalledOutput = MemorySegment.NULL;
    private boolean stalledMayReceive;
    private boolean done;

    /** Takes one operand for each link that the lanes send on. */
    FlatProgram(int slices, List<FlatLane> lanes, Collection<LinkOperand> outbound, ProgressEngine progress) {
        this.progress = progress;
        this.slices = slices;
        this.lanes = lanes.toArray(FlatLane[]::new);
        this.outbound = outbound.toArray(LinkOperand[]::new);
        receives = lanes.stream().anyMatch(FlatLane::receives);
    }

    int slices() {
        return slices;
    }

    public boolean receives() {
        return receives;
    }

    public void start() {
        for (FlatLane lane : lanes) {
            lane.start();
        }
    }

    /** Does what it can without waiting, and without taking a slot from any peer. */
    public void trySend(FlatCall call, long signature, MemorySegment input, MemorySegment output) {
        try {
            poll(call, signature, input, output, false, null);
        } catch (LinkException e) {
            throw progress.explainInCollective(e);
        }
    }

    /** Runs the steps that come before the first that takes a slot from a peer. */
    public void send(FlatCall call, long signature, MemorySegment input, MemorySegment output) {
        run(call, signature, input, output, false);
    }

    /** Runs the rest of a call. */
    public void finish(FlatCall call, long signature, MemorySegment input, MemorySegment output) {
        run(call, signature, input, output, true);
    }

    /** Spins for as long as the progress engine would, and then hands over to that. */
    private void run(FlatCall call, long signature, MemorySegment input, MemorySegment output, boolean mayReceive) {
        try {
            for (int polls = 0; !poll(call, signature, input, output, mayReceive, null); polls++) {
                if (polls >= progress.spins()) {
                    await(call, signature, input, output, mayReceive);
                    return;
                }
                Thread.onSpinWait();
            }
        } catch (LinkException e) {
            throw progress.explainInCollective(e);
        }
    }

    @Override
    public boolean advance(@Nullable Blockers blockers) {
        int before = position();
        done = poll(
                Objects.requireNonNull(stalled),
                stalledSignature,
                stalledInput,
                stalledOutput,
                stalledMayReceive,
                blockers);
        return done || position() > before;
    }

    @Override
    public boolean isDone() {
        return done;
    }

    private void await(FlatCall call, long signature, MemorySegment input, MemorySegment output, boolean mayReceive) {
        stalledMayReceive = mayReceive;
        stalled = call;
        stalledSignature = signature;
        stalledInput = input;
        stalledOutput = output;
        done = false;
        try {
            progress.await(this);
        } finally {
            stalledInput = MemorySegment.NULL;
            stalledOutput = MemorySegment.NULL;
        }
    }

    /** Returns whether the call is done. Its last slots must have been flushed, since this rank may not poll again. */
    private boolean poll(
            FlatCall call,
            long signature,
            MemorySegment input,
            MemorySegment output,
            boolean mayReceive,
            @Nullable Blockers blockers) {
        boolean all = true;
        for (FlatLane lane : lanes) {
            LinkOperand blocker = lane.advance(call, signature, input, output, mayReceive);
            all &= blocker == null;
            if (blocker != null && blockers != null) {
                blocker.addTo(blockers);
            }
        }
        return LinkOperand.flush(outbound, blockers) && all;
    }

    private int position() {
        int steps = 0;
        for (FlatLane lane : lanes) {
            steps += lane.position();
        }
        return steps;
    }
}
