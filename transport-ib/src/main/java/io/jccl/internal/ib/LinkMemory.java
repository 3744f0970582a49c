package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.HostPages;
import io.jccl.schedule.Place;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The one block that a link registers. It is laid out alike at both ends: a word for fences, the cells of eager slots
 * on their way out, the lead strand's receives, the bulk slots out and in, and each strand's cells for short messages.
 */
record LinkMemory(MemorySegment segment, int slotBytes, int strands) {
    /** The slots that may be on their way. It is more than a link must take, so credits can be given in batches. */
    static final int WINDOW = 16;

    /** How many of those may be bulk slots. */
    static final int BULK_SLOTS = Place.Link.SLOTS;

    /** How far ahead of the slot that it reads a receiver offers its buffer. */
    static final int OFFERS_AHEAD = 8;

    /** A longer payload is bulk. */
    static final int EAGER_BYTES = 2048;

    /** Holds all that the window allows, and the requests that are over but have not been signalled. */
    static final int SEND_DEPTH = 128;

    static final long FENCE = 0;

    /**
     * iWARP ends a connection whose message finds no receive. A window of slots can wait unread; so can a credit for
     * each slot in the window the other way, and an offer for each of those and for the ones just beyond.
     */
    private static final int LEAD_RECEIVES = WINDOW + WINDOW + (WINDOW + OFFERS_AHEAD);

    private static final int LINE_BYTES = 64;
    /** The same on every host, whatever the size of its pages. */
    private static final int BULK_ALIGNMENT = 4096;

    private static final int NOTE_BYTES = 128;
    /** A message starts this far into its cell, so that its payload starts on a cache line. */
    private static final int MESSAGE = LINE_BYTES - IbMessage.HEADER_BYTES;

    private static final long CELL_BYTES = LINE_BYTES + EAGER_BYTES;
    private static final long EAGER_OUT = LINE_BYTES;
    private static final long EAGER_IN = EAGER_OUT + WINDOW * CELL_BYTES;
    private static final long BULK = (EAGER_IN + LEAD_RECEIVES * CELL_BYTES + BULK_ALIGNMENT - 1) & -BULK_ALIGNMENT;
    private static final long NOTES_PER_STRAND = SEND_DEPTH + BULK_SLOTS;

    /** It has its pages to itself, as a forked child may lack them. */
    static LinkMemory allocate(Arena arena, int slotBytes, int strands) {
        return new LinkMemory(arena.allocate(bytes(slotBytes, strands), HostPages.BYTES), slotBytes, strands);
    }

    static long bytes(int slotBytes, int strands) {
        return HostPages.roundUp(notes(slotBytes, strands));
    }

    /** Strands other than the lead get only the notices of bulk slots. */
    static int receives(int strand) {
        return strand == 0 ? LEAD_RECEIVES : BULK_SLOTS;
    }

    static int receiveBytes(int strand) {
        return IbMessage.HEADER_BYTES + (strand == 0 ? EAGER_BYTES : 0);
    }

    static int inWindow(long slot) {
        return (int) slot & (WINDOW - 1);
    }

    long address(long offset) {
        return segment.address() + offset;
    }

    long eagerCell(long slot) {
        return EAGER_OUT + inWindow(slot) * CELL_BYTES + MESSAGE;
    }

    long receiveCell(int strand, int cell) {
        return strand == 0 ? EAGER_IN + cell * CELL_BYTES + MESSAGE : noteCell(strand, SEND_DEPTH + cell);
    }

    long noteCell(int strand, int cell) {
        return notes(slotBytes, strand) + (long) cell * NOTE_BYTES;
    }

    long bulkOut(int bulkSlot) {
        return BULK + (long) bulkSlot * slotBytes;
    }

    long bulkIn(int bulkSlot) {
        return bulkOut(BULK_SLOTS + bulkSlot);
    }

    private static long notes(int slotBytes, int strand) {
        return BULK + 2L * BULK_SLOTS * slotBytes + strand * NOTES_PER_STRAND * NOTE_BYTES;
    }
}
