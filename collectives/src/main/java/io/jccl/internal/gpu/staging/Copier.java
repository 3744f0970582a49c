package io.jccl.internal.gpu.staging;

import io.jccl.internal.device.GpuReduction;

/** Carries out the GPU's copies for staging, in the order of their requests. Several threads may call it at once. */
interface Copier {
    /** Starts to write a copy or a reduction to the sinks, and returns the request's ticket. */
    int start(GpuReduction reduction, long[] sinks, long bytes, long abortFlag);

    /** Ensures that {@link #isDone} becomes true for a ticket even if no further request follows. */
    default void expect(int ticket) {}

    boolean isDone(int ticket);
}
