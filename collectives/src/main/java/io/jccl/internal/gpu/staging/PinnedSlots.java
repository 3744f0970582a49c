package io.jccl.internal.gpu.staging;

import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Slots of pinned memory between one GPU and the host. Fetches from the GPU run ahead of the CPU, and stores to the GPU
 * run behind it, all in the order in which they were started. One thread at a time calls it.
 */
public final class PinnedSlots {
    public static final int SLOT_BYTES = 256 * 1024;

    public static final int COUNT = 64;

    /** A piece has the same alignment in its slot as on the GPU, so that kernels can use wide loads and stores. */
    static final int ALIGNMENT = 128;

    static final int BYTES = COUNT * (SLOT_BYTES + ALIGNMENT);

    /** The rest are left for the step that runs, and for stores. */
    private static final int MOST_PREFETCHED = COUNT / 2;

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
    private final GpuWaits waits;
    private final Copier ownStream;
    private final Copier residentCopier;

    /** The slots that the CPU has just read come first, because they are in its cache and so quickest to write. */
    private final Deque<Slot> free = new ArrayDeque<>();

    private final Deque<Slot> prefetched = new ArrayDeque<>();
    private final Deque<Slot> fetched = new ArrayDeque<>();
    private final Deque<Slot> storing = new ArrayDeque<>();
    private Copier copier;
    private int lastTicket;
    private boolean busy;

    PinnedSlots(Pinned pinned, long start, Copier ownStream, Copier residentCopier, GpuWaits waits) {
        this.pinned = pinned;
        this.ownStream = ownStream;
        this.residentCopier = residentCopier;
        this.waits = waits;
        copier = ownStream;
        for (long at = 0; at < BYTES; at += BYTES / COUNT) {
            free.add(new Slot(start + at));
        }
    }

    public MemorySegment memory() {
        return pinned.memory();
    }

    /** Sends requests to the resident copier, which must have started, until {@link #reset}. */
    public void useResidentCopier() {
        copier = residentCopier;
    }

    /** Sends requests to the same copier as other slots do, until {@link #reset}. */
    void follow(PinnedSlots other) {
        copier = other.copier;
    }

    /** Starts a {@link #fetch} early, if there is room. The sources must not change before that. */
    public void prefetch(GpuReduction reduction, int bytes, long abortFlag) {
        if (prefetched.size() < MOST_PREFETCHED) {
            prefetched.add(startFetch(reduction, bytes, abortFlag));
        }
    }

    /** Returns a slot that holds the result of a copy or reduction, until {@link #releaseFetched}. */
    public Slot fetch(GpuReduction reduction, int bytes, long abortFlag, boolean mayBePrefetched) {
        Slot slot = mayBePrefetched ? takePrefetched(reduction, bytes) : null;
        if (slot == null) {
            slot = startFetch(reduction, bytes, abortFlag);
        }
        fetched.add(slot);
        await(slot.ticket);
        return slot;
    }

    void releaseFetched() {
        while (!fetched.isEmpty()) {
            free.push(fetched.remove());
        }
    }

    /** Returns a slot for the caller to fill with the bytes for a GPU address, and then to {@link #store}. */
    public Slot claim(long address) {
        reclaim();
        Slot slot = free.removeFirst();
        slot.address = address;
        storing.add(slot);
        return slot;
    }

    public void store(Slot slot, long[] sinks, int bytes, long abortFlag) {
        slot.ticket = start(GpuReduction.copyOf(pinned.address() + slot.offset()), sinks, bytes, abortFlag);
    }

    /** Starts a copy within GPU memory. */
    public void copy(long from, long to, long bytes) {
        start(GpuReduction.copyOf(from), new long[] {to}, bytes, GpuStream.NO_ABORT_FLAG);
    }

    /** Returns when all that was started is done. */
    public void drain() {
        if (busy) {
            await(lastTicket);
            busy = false;
        }
    }

    /**
     * Ends a call: drops unused prefetches, and goes back to JCCL's own stream. After a failure it first waits for the
     * copies that have started, since they cannot be cancelled.
     */
    public void reset() {
        if (busy) {
            busy = false;
            Copier last = copier;
            int ticket = lastTicket;
            waits.afterCall(() -> {
                last.expect(ticket);
                return last.isDone(ticket);
            });
        }
        releaseFetched();
        for (Deque<Slot> slots : List.of(prefetched, storing)) {
            free.addAll(slots);
            slots.clear();
        }
        copier = ownStream;
    }

    private @Nullable Slot takePrefetched(GpuReduction reduction, int bytes) {
        for (Iterator<Slot> slots = prefetched.iterator(); slots.hasNext(); ) {
            Slot slot = slots.next();
            if (slot.address == reduction.sources()[0]
                    && slot.sources == reduction.sources().length
                    && slot.bytes == bytes) {
                slots.remove();
                return slot;
            }
        }
        return null;
    }

    private Slot startFetch(GpuReduction reduction, int bytes, long abortFlag) {
        reclaim();
        Slot slot = free.getLast();
        slot.address = reduction.sources()[0];
        slot.sources = reduction.sources().length;
        slot.bytes = bytes;
        slot.ticket = start(reduction, new long[] {pinned.address() + slot.offset()}, bytes, abortFlag);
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

    private int start(GpuReduction reduction, long[] sinks, long bytes, long abortFlag) {
        lastTicket = copier.start(reduction, sinks, bytes, abortFlag);
        busy = true;
        return lastTicket;
    }

    private void await(int ticket) {
        if (!copier.isDone(ticket)) {
            copier.expect(ticket);
            waits.until(() -> copier.isDone(ticket), "a copy on the GPU. Another program may be keeping it busy");
        }
    }
}
