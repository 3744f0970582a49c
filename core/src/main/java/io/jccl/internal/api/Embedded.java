package io.jccl.internal.api;

import java.util.function.BooleanSupplier;

/** A communicator that serves a program in another language, whose threads only the binding knows. */
public interface Embedded {
    /**
     * A blocking call normally means that the program is blocked, and so may be part of a deadlock. A binding that
     * makes such calls on a thread of its own, or that may still have a transfer to post, says here when that is true.
     *
     * @param programBlocked asked twice a second during a stall, on any thread
     */
    void judgeBlockingCallsBy(BooleanSupplier programBlocked);

    /**
     * Takes what a thread runs again and again while it waits in a call, so that the binding can serve its language's
     * signals there. The action must be quick as a rule, and ends the call by interrupting its own thread.
     */
    void runWhileWaiting(Runnable action);
}
