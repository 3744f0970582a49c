package io.jccl.internal.api;

import java.util.function.BooleanSupplier;

/** A communicator that serves a program in another language, whose threads only the binding knows. */
public interface Embedded {
    /**
     * Sets how deadlock detection learns whether the program is blocked. A blocking call normally means that it is.
     * That is not so if the binding makes such calls on a thread of its own, or may still have a transfer to post.
     *
     * @param programBlocked asked twice a second during a stall, on any thread
     */
    void setBlockedCheck(BooleanSupplier programBlocked);

    /**
     * Sets an action that a thread runs repeatedly while it waits in a call, so that the binding can handle its
     * language's signals. The action should be quick. It can end the call by interrupting its own thread.
     */
    void runWhileWaiting(Runnable action);
}
