package io.jccl.internal.gpu.staging;

import io.jccl.internal.device.CopyQueueLayout;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.Pinned;

/** A rank's pinned memory for one GPU, and its uses. Any thread may ask for them. */
public final class StagingMemory implements AutoCloseable {
    /** Pumps of processes that share a GPU take turns of milliseconds, which only longer calls make up for. */
    public static final int MIRROR_BYTES = 32 << 20;

    private static final int DONE_COUNTER = CopyQueueLayout.BYTES;
    private static final int FIRST_SLOT = DONE_COUNTER + PinnedSlots.ALIGNMENT;

    private final Pinned pinned;
    private final ResidentCopier pump;
    private final PinnedSlots slots;
    private final PinnedSlots helpersSlots;

    public StagingMemory(Gpu gpu, GpuWaits waits) {
        pinned = gpu.allocatePinned(FIRST_SLOT + Math.max(2 * PinnedSlots.BYTES, MIRROR_BYTES));
        pump = new ResidentCopier(pinned, waits);
        Copier ownStream = new StreamCopier(gpu.ownStream(), new PinnedCounter(pinned, DONE_COUNTER));
        slots = new PinnedSlots(pinned, FIRST_SLOT, ownStream, pump, waits);
        helpersSlots = new PinnedSlots(pinned, FIRST_SLOT + PinnedSlots.BYTES, ownStream, pump, waits);
    }

    public PinnedSlots slots() {
        return slots;
    }

    /** Returns the slots of a second thread. Its orders to the GPU go in one queue with those of the first. */
    public PinnedSlots helpersSlots() {
        return helpersSlots;
    }

    /**
     * Returns memory for calls that are staged whole. It covers the slots, which is safe because a call starts only
     * when the GPU has finished the one before.
     */
    public Pinned mirror() {
        return new Pinned(pinned.memory().asSlice(FIRST_SLOT, MIRROR_BYTES), pinned.address() + FIRST_SLOT, () -> {});
    }

    public ResidentCopier pump() {
        return pump;
    }

    @Override
    public void close() {
        pinned.close();
    }
}
