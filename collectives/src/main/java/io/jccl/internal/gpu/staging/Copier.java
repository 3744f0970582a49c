package io.jccl.internal.gpu.staging;

import io.jccl.internal.device.GpuReduction;

/** Does the GPU's side of staging, one order after the other. Several threads may call it at once. */
interface Copier {
    /** Starts to put a fold into the sinks, and returns the order's ticket. */
    int start(GpuReduction reduction, long[] sinks, long bytes, long abortFlag);

    /** Sees to it that an order's end shows without further orders. */
    default void expect(int ticket) {}

    boolean isDone(int ticket);
}
