package io.jccl.internal.comm;

import io.jccl.internal.call.Call;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Where calls go: to run at once, or to be recorded. Each is opened, then submitted or rejected, then closed. */
interface CallTarget {
    /** Returns an object to bind the arguments to. */
    Call open();

    void submit(Call call);

    /** Returns what may run an open call without binding it, or null if calls do not run at once. */
    default @Nullable RepeatedCalls repeatedCalls() {
        return null;
    }

    /** Ensures that no peer waits for ever for a call whose arguments were refused. */
    void reject(RuntimeException reason, boolean collective);

    default void close(Call call) {}

    /** Returns whether the thread that will run the call can access a segment. */
    default boolean canReach(MemorySegment segment) {
        return segment.isAccessibleBy(Thread.currentThread());
    }

    /** Returns whether calls run together, so that a rank can send to itself. */
    default boolean isGroup() {
        return false;
    }

    /** Returns where this thread's next send or receive goes. */
    default CallTarget forTransfer() {
        return this;
    }

    /** Returns where calls go instead if they have a CUDA stream. */
    default CallTarget forStreams() {
        return this;
    }
}
