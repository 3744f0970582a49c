package io.jccl.internal.path;

import io.jccl.internal.device.GpuStream;
import io.jccl.schedule.Algorithm;

/** A collective that is ready to start. The signature identifies the call in every slot that it sends. */
public interface PreparedCall {
    /** Runs the call on this thread, and returns when the result is in the output buffer. */
    void run(long signature);

    /** Puts the whole call in a CUDA stream. Returns false if it needs a CPU after all, and must still be run. */
    default boolean enqueue(long signature, GpuStream stream) {
        return false;
    }

    /** Returns the algorithm of a call that has been run or enqueued. */
    Algorithm algorithm();
}
