package io.jccl.internal.gpu;

import io.jccl.internal.device.Fold;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Mailbox;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.device.Polling;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The pinned slots between one GPU and the host. Fetches run ahead of the CPU and stores behind it, all in the order in
 * which they were started. The thread that runs the calls owns it.
 */
public final class Staging implements AutoCloseable {
    public static final int SLOT_BYTES = 256 * 1024;

    public static final int SLOTS = 64;

    /** The rest are left for the step that runs, and for stores. */
    private static final int MOST_PREFETCHED = SLOTS / 2;

    /** Pumps of processes that share a GPU take turns of milliseconds, which only longer calls make up for. */
    public static final int MIRROR_BYTES = 32 << 20;

    /** A piece lies as far from such a boundary in its slot as on the GPU, so that kernels move it in whole packs. */
    private static final int ALIGNMENT = 128;

    private static final int STRIDE_BYTES = SLOT_BYTES + ALIGNMENT;
    private static final int DONE_COUNTER = Mailbox.BYTES;
    private static final int FIRST_SLOT = DONE_COUNTER + ALIGNMENT;

    /** A slot, and the piece that it holds. */
    public static final class Slot {
        private final long start;
        private long address;
        private int sources;
        private int bytes;
        private int ticket;

        private Slot(long start) {
            this.start = start;
        }

        /** Returns where the piece starts in {@link #memory}. */
        public long offset() {
            return start + address % ALIGNMENT;
        }
    }

    private final Pinned pinned;
    private final Duration timeout;
    private final StreamCopier ownStream;
    private final Pump pump;

    /** Those that the CPU has just read come first. They are in its cache, so results are quickest to write there. */
    private final Deque<Slot> free = new ArrayDeque<>();

    private final Deque<Slot> prefetched = new ArrayDeque<>();
    private final Deque<Slot> fetched = new ArrayDeque<>();
    private final Deque<Slot> storing = new ArrayDeque<>();
    private Copier copier;
    private int lastTicket;
    private boolean busy;

    public Staging(Gpu gpu, Duration timeout) {
        this.timeout = timeout;
        pinned = gpu.allocatePinned(FIRST_SLOT + Math.max(SLOTS * STRIDE_BYTES, MIRROR_BYTES));
        ownStream = new StreamCopier(gpu.ownStream(), new Counter(pinned, DONE_COUNTER));
        pump = new Pump(pinned, timeout);
        copier = ownStream;
        for (long slot = 0; slot < SLOTS; slot++) {
            free.add(new Slot(FIRST_SLOT + slot * STRIDE_BYTES));
        }
    }

    public MemorySegment memory() {
        return pinned.memory();
    }

    /**
     * Returns memory for calls that are staged whole. It covers the slots, which is safe because a call starts only
     * when the GPU has finished the one before. Any thread may ask.
     */
    public Pinned mirror() {
        return new Pinned(pinned.memory().asSlice(FIRST_SLOT, MIRROR_BYTES), pinned.address() + FIRST_SLOT, () -> {});
    }

    /** Any thread may ask. */
    public Pump pump() {
        return pump;
    }

    /** Leaves the GPU's work to the pump, which must have started, until {@link #reset}. */
    public void usePump() {
        copier = pump;
    }

    /** Starts a {@link #fetch} early, if there is room. The sources must not change before that. */
    public void prefetch(Fold fold, int bytes, long veto) {
        if (prefetched.size() < MOST_PREFETCHED) {
            prefetched.add(startFetch(fold, bytes, veto));
        }
    }

    /** Returns a slot that holds the result of a fold, until {@link #releaseFetched}. */
    public Slot fetch(Fold fold, int bytes, long veto, boolean mayBePrefetched) {
        Slot slot = mayBePrefetched ? takePrefetched(fold, bytes) : null;
        if (slot == null) {
            slot = startFetch(fold, bytes, veto);
        }
        fetched.add(slot);
        await(slot.ticket);
        return slot;
    }

    public void releaseFetched() {
        while (!fetched.isEmpty()) {
            free.push(fetched.remove());
        }
    }

    /** Returns a slot to fill with what is meant for an address, and then to {@link #store}. */
    public Slot claim(long address) {
        reclaim();
        Slot slot = free.removeFirst();
        slot.address = address;
        storing.add(slot);
        return slot;
    }

    public void store(Slot slot, long[] sinks, int bytes, long veto) {
        slot.ticket = start(Fold.copyOf(pinned.address() + slot.offset()), sinks, bytes, veto);
    }

    /** Starts a copy within GPU memory. */
    public void copy(long from, long to, long bytes) {
        start(Fold.copyOf(from), new long[] {to}, bytes, GpuStream.NO_VETO);
    }

    /** Returns when all that was started is done. */
    public void drain() {
        if (busy) {
            busy = false;
            await(lastTicket);
        }
    }

    /** Ends a call, which has drained: forgets what was fetched in vain, and goes back to JCCL's own stream. */
    public void reset() {
        releaseFetched();
        for (Deque<Slot> slots : List.of(prefetched, storing)) {
            free.addAll(slots);
            slots.clear();
        }
        copier = ownStream;
    }

    @Override
    public void close() {
        pinned.close();
    }

    private @Nullable Slot takePrefetched(Fold fold, int bytes) {
        for (Iterator<Slot> slots = prefetched.iterator(); slots.hasNext(); ) {
            Slot slot = slots.next();
            if (slot.address == fold.sources()[0] && slot.sources == fold.sources().length && slot.bytes == bytes) {
                slots.remove();
                return slot;
            }
        }
        return null;
    }

    private Slot startFetch(Fold fold, int bytes, long veto) {
        reclaim();
        Slot slot = free.getLast();
        slot.address = fold.sources()[0];
        slot.sources = fold.sources().length;
        slot.bytes = bytes;
        slot.ticket = start(fold, new long[] {pinned.address() + slot.offset()}, bytes, veto);
        return free.removeLast();
    }

    /** Frees the slots whose stores are done, and waits for one if no other is free. */
    private void reclaim() {
        if (free.isEmpty()) {
            await(storing.element().ticket);
        }
        while (!storing.isEmpty() && copier.isDone(storing.element().ticket)) {
            free.addLast(storing.remove());
        }
    }

    private int start(Fold fold, long[] sinks, long bytes, long veto) {
        lastTicket = copier.start(fold, sinks, bytes, veto);
        busy = true;
        return lastTicket;
    }

    private void await(int ticket) {
        copier.expect(ticket);
        Polling.until(
                () -> copier.isDone(ticket), timeout, "a copy on the GPU. Another program may be keeping it busy");
    }
}
