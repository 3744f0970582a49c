package io.jccl.internal.ib;

import io.jccl.internal.util.Downcalls;
import io.jccl.schedule.Place;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The one block that a link registers. Both ends lay it out alike: a word for fences, the cells of outgoing eager
 * slots, the primary queue pair's receives, the bulk slots out and in, and each queue pair's cells for control
 * messages.
 */
record LinkMemory(MemorySegment segment, int slotBytes, int qps) {
    /** The slots that may be in flight. It is more than a link must take, so that credits can go in batches. */
    static final int WINDOW = 16;

    /** How many of those may be bulk slots. */
    static final int BULK_SLOTS = Place.Link.SLOTS;

    /** How many slots ahead of the one that it reads a receiver may send a clear-to-send. */
    static final int RECEIVES_AHEAD = 8;

    /** A longer payload is bulk. */
    static final int EAGER_BYTES = 2048;

    /** The send queue holds all that the window allows, and the finished requests that were not signalled. */
    static final int SEND_DEPTH = 128;

    static final long FENCE = 0;

    /**
     * iWARP breaks a connection whose message finds no receive. A window of slots can wait unread. So can a credit for
     * each slot in the opposite window, and a clear-to-send for each of those and for the ones just beyond.
     */
    private static final int PRIMARY_RECEIVES = WINDOW + WINDOW + (WINDOW + RECEIVES_AHEAD);

    /** The host's pages are the unit in which memory is pinned and kept from forked children. */
    private static final int PAGE_BYTES = Downcalls.libc("getpagesize").intValue();

    private static final int LINE_BYTES = 64;
    /** The same on every host, whatever the size of its pages. */
    private static final int BULK_ALIGNMENT = 4096;

    private static final int CONTROL_BYTES = 128;
    /** A message starts this far into its cell, so that its payload starts on a cache line. */
    private static final int MESSAGE = LINE_BYTES - IbMessage.HEADER_BYTES;

    private static final long CELL_BYTES = LINE_BYTES + EAGER_BYTES;
    private static final long EAGER_OUT = LINE_BYTES;
    private static final long EAGER_IN = EAGER_OUT + WINDOW * CELL_BYTES;
    private static final long BULK = (EAGER_IN + PRIMARY_RECEIVES * CELL_BYTES + BULK_ALIGNMENT - 1) & -BULK_ALIGNMENT;
    private static final long CONTROL_CELLS_PER_QP = SEND_DEPTH + BULK_SLOTS;

    /** The block shares no page with other data, since a forked child may lack registered pages. */
    static LinkMemory allocate(Arena arena, int slotBytes, int qps) {
        return new LinkMemory(arena.allocate(bytes(slotBytes, qps), PAGE_BYTES), slotBytes, qps);
    }

    static long bytes(int slotBytes, int qps) {
        return (controlCells(slotBytes, qps) + PAGE_BYTES - 1) & -PAGE_BYTES;
    }

    /** Queue pairs other than the primary one receive only the messages that follow stripes. */
    static int receives(int qp) {
        return qp == 0 ? PRIMARY_RECEIVES : BULK_SLOTS;
    }

    static int receiveBytes(int qp) {
        return IbMessage.HEADER_BYTES + (qp == 0 ? EAGER_BYTES : 0);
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

    long receiveCell(int qp, int cell) {
        return qp == 0 ? EAGER_IN + cell * CELL_BYTES + MESSAGE : controlCell(qp, SEND_DEPTH + cell);
    }

    long controlCell(int qp, int cell) {
        return controlCells(slotBytes, qp) + (long) cell * CONTROL_BYTES;
    }

    long bulkOut(int bulkSlot) {
        return BULK + (long) bulkSlot * slotBytes;
    }

    long bulkIn(int bulkSlot) {
        return bulkOut(BULK_SLOTS + bulkSlot);
    }

    private static long controlCells(int slotBytes, int qp) {
        return BULK + 2L * BULK_SLOTS * slotBytes + qp * CONTROL_CELLS_PER_QP * CONTROL_BYTES;
    }
}
