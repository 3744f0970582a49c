package io.jccl.internal.gpu.channel;

import io.jccl.internal.device.ChannelLayout;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.gpu.staging.PinnedCounter;
import io.jccl.internal.transport.Block;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The page of shared, pinned memory in which the streams of ranks that share a GPU wait for each other's slots. It is
 * host memory, so that a failed job can end those waits without the driver. Each flag is set by one end of a link and
 * cleared by the other, so a wait is the same in every call, and a graph can hold it.
 *
 * <p>The thread that holds the communicator's lock owns it. The watchdog may call the last two methods.
 */
final class MeshFlags {
    /** The word in which the members {@linkplain ArrivalVote vote} comes first, on a line of its own. */
    private static final int FIRST_LINK = 64;

    // How many stages that use a link its two ends have enqueued.
    private static final long ENQUEUED_SENDS = 32;
    private static final long ENQUEUED_RECEIVES = 36;

    private final Pinned page;
    private final int size;
    private final int self;

    /** The watchdog's latest reading of the slots that have passed between this rank and each member. */
    private final int[] passed;

    MeshFlags(Pinned page, int size, int self) {
        this.page = page;
        this.size = size;
        this.self = self;
        passed = new int[size];
    }

    static int bytes(int size) {
        return Math.ceilDiv(FIRST_LINK + size * size * ChannelLayout.LINK_FLAGS_BYTES, Block.PAGE_BYTES)
                * Block.PAGE_BYTES;
    }

    /** Marks all slots as empty. One member does so, before the others see the page. */
    static void initialize(MemorySegment page, int size) {
        page.fill((byte) 0);
        for (long link = 0; link < (long) size * size; link++) {
            for (long slot = 0; slot < ChannelLayout.SLOTS; slot++) {
                page.set(
                        ValueLayout.JAVA_INT,
                        FIRST_LINK + link * ChannelLayout.LINK_FLAGS_BYTES + ChannelLayout.EMPTY + slot * Integer.BYTES,
                        1);
            }
        }
    }

    /** Returns where the kernels find the links' flags. */
    long address() {
        return page.address() + FIRST_LINK;
    }

    MemorySegment voteWord() {
        return page.memory().asSlice(0, Long.BYTES);
    }

    /** Returns whether a peer has enqueued the stage that will fill, or empty, the next slot of a link. */
    boolean hasPeerEnqueued(int peer, boolean sending) {
        int own = enqueued(peer, sending).get();
        return word(peer, sending, sending ? ENQUEUED_RECEIVES : ENQUEUED_SENDS)
                .hasReached(own + 1 - (sending ? ChannelLayout.SLOTS : 0));
    }

    /** Returns which of a link's slots the next stage that is enqueued will use. */
    int nextSlot(int peer, boolean sending) {
        return Integer.remainderUnsigned(enqueued(peer, sending).get(), ChannelLayout.SLOTS);
    }

    /** Returns what a stream writes before it waits for a slot, so that the watchdog knows. */
    GpuStream.Flag waitingFlag(int peer, boolean sending, int slot) {
        return new GpuStream.Flag(waiting(peer, sending).address(), slot + 1);
    }

    GpuStream.Flag awaitedFlag(int peer, boolean sending, int slot) {
        return new GpuStream.Flag(awaited(peer, sending, slot).address(), 1);
    }

    /** Records that the kernel which uses the next slot is in the stream too. */
    void countEnqueued(int peer, boolean sending) {
        PinnedCounter count = enqueued(peer, sending);
        count.set(count.get() + 1);
    }

    /** Returns whether a stream waits for a peer, and no slot has passed between the two since this was last asked. */
    boolean isStalledBy(int peer) {
        int before = passed[peer];
        passed[peer] = word(peer, true, ChannelLayout.SENT).get()
                + word(peer, false, ChannelLayout.RECEIVED).get();
        return passed[peer] == before && (waitsFor(peer, true) || waitsFor(peer, false));
    }

    /**
     * Sets every flag that this rank waits for. Its kernels must have been cancelled, so that none clears one again.
     */
    void endWaits() {
        for (int peer = 0; peer < size; peer++) {
            for (int slot = 0; slot < ChannelLayout.SLOTS; slot++) {
                awaited(peer, true, slot).set(1);
                awaited(peer, false, slot).set(1);
            }
        }
    }

    private boolean waitsFor(int peer, boolean sending) {
        int slot = waiting(peer, sending).get() - 1;
        return slot >= 0 && awaited(peer, sending, slot).get() == 0;
    }

    private PinnedCounter enqueued(int peer, boolean sending) {
        return word(peer, sending, sending ? ENQUEUED_SENDS : ENQUEUED_RECEIVES);
    }

    private PinnedCounter waiting(int peer, boolean sending) {
        return word(peer, sending, sending ? ChannelLayout.SENDER_WAITS : ChannelLayout.RECEIVER_WAITS);
    }

    private PinnedCounter awaited(int peer, boolean sending, int slot) {
        return word(peer, sending, (sending ? ChannelLayout.EMPTY : ChannelLayout.FULL) + (long) slot * Integer.BYTES);
    }

    private PinnedCounter word(int peer, boolean sending, long offset) {
        long link = sending ? self * size + peer : peer * size + self;
        return new PinnedCounter(page, FIRST_LINK + link * ChannelLayout.LINK_FLAGS_BYTES + offset);
    }
}
