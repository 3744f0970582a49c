package io.jccl.internal.comm;

import io.jccl.internal.call.Call;
import java.lang.foreign.MemorySegment;

/** Where calls go: to be run now, or recorded. Each is opened, then submitted or rejected, then closed. */
interface CallSink {
    /** Returns an object to bind the arguments to. */
    Call open();

    void submit(Call call);

    /** Sees to it that no peer waits in vain for a call whose arguments were refused. */
    void reject(RuntimeException reason, boolean collective);

    void close(Call call);

    /** Returns whether the thread that will run the call can access a segment. */
    boolean canReach(MemorySegment segment);

    /** Returns whether calls run together, so that a rank can send to itself. */
    boolean isGroup();

    /** Returns where this thread's next send or receive goes. */
    default CallSink forTransfer() {
        return this;
    }

    /** Returns where calls go instead if they have a CUDA stream. */
    default CallSink forStreams() {
        return this;
    }
}
