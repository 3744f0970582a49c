package io.jccl.internal;

import java.util.function.BooleanSupplier;

/** A communicator that serves a program in another language, whose threads only the binding knows. */
public interface Embedded {
    /**
     * A blocking call normally means that the program is blocked, and so may be part of a deadlock. A binding that makes
     * such calls on a thread of its own, or that may still have a transfer to post, says here when that is true.
     *
     * @param programBlocked asked twice a second during a stall, on any thread
     */
    void judgeBlockingCallsBy(BooleanSupplier programBlocked);
}
