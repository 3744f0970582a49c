package io.jccl.internal.gpu;

import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.Mailbox;
import io.jccl.internal.device.Pinned;

/** A rank's pinned memory for one GPU, and its uses. Any thread may ask for them. */
public final class Staging implements AutoCloseable {
    /** Pumps of processes that share a GPU take turns of milliseconds, which only longer calls make up for. */
    public static final int MIRROR_BYTES = 32 << 20;

    private static final int DONE_COUNTER = Mailbox.BYTES;
    private static final int FIRST_SLOT = DONE_COUNTER + Slots.ALIGNMENT;

    private final Pinned pinned;
    private final Pump pump;
    private final Slots slots;
    private final Slots helpersSlots;

    public Staging(Gpu gpu, GpuWaits waits) {
        pinned = gpu.allocatePinned(FIRST_SLOT + Math.max(2 * Slots.BYTES, MIRROR_BYTES));
        pump = new Pump(pinned, waits);
        Copier ownStream = new StreamCopier(gpu.ownStream(), new Counter(pinned, DONE_COUNTER));
        slots = new Slots(pinned, FIRST_SLOT, ownStream, pump, waits);
        helpersSlots = new Slots(pinned, FIRST_SLOT + Slots.BYTES, ownStream, pump, waits);
    }

    public Slots slots() {
        return slots;
    }

    /** Returns the slots of a second thread. Its orders to the GPU go in one queue with those of the first. */
    public Slots helpersSlots() {
        return helpersSlots;
    }

    /**
     * Returns memory for calls that are staged whole. It covers the slots, which is safe because a call starts only
     * when the GPU has finished the one before.
     */
    public Pinned mirror() {
        return new Pinned(pinned.memory().asSlice(FIRST_SLOT, MIRROR_BYTES), pinned.address() + FIRST_SLOT, () -> {});
    }

    public Pump pump() {
        return pump;
    }

    @Override
    public void close() {
        pinned.close();
    }
}
