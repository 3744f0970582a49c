package io.jccl.internal.flat;

import io.jccl.internal.run.LinkOperand;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lane's steps, and the position of the running call among them. */
final class FlatLane {
    private final FlatStep[] steps;

    /** The number of steps before the first that takes a slot from a peer. */
    private final int beforeFirstReceive;

    private int next;

    FlatLane(List<FlatStep> steps) {
        this.steps = steps.toArray(FlatStep[]::new);
        beforeFirstReceive =
                (int) steps.stream().takeWhile(step -> !step.receives()).count();
    }

    void start() {
        next = 0;
    }

    int position() {
        return next;
    }

    boolean receives() {
        return beforeFirstReceive < steps.length;
    }

    /** Runs steps until one must wait, and returns the link for which it waits, or null if none is left. */
    @Nullable
    LinkOperand advance(FlatCall call, long signature, MemorySegment input, MemorySegment output, boolean mayReceive) {
        int end = mayReceive ? steps.length : beforeFirstReceive;
        while (next < end) {
            LinkOperand blocker = steps[next].tryRun(call, signature, input, output);
            if (blocker != null) {
                return blocker;
            }
            next++;
        }
        return null;
    }
}
