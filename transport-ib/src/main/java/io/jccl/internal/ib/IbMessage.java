package io.jccl.internal.ib;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * A flyweight over a message in a link's memory. Its link owns it.
 *
 * <p>Slots are numbered. A short one travels inside its message. A long one is cut into stripes, and each stripe is an
 * RDMA write followed by a message on the same queue pair. {@code docs/internals/rdma-protocol.md} has the details.
 */
final class IbMessage {
    static final int HEADER_BYTES = 32;
    static final int CLEAR_TO_SEND_BYTES = HEADER_BYTES + 2 * Long.BYTES + RailPairing.MOST_RAILS * Integer.BYTES;

    /** A slot, with its payload behind the header. */
    static final byte EAGER = 0;
    /** A stripe of a slot has been written to a bulk slot. */
    static final byte WRITTEN = 1;
    /** A stripe of a slot has been written to the user's buffer that a clear-to-send named. */
    static final byte PLACED = 2;
    /** The address and keys in a user's buffer to which a later slot may be written. */
    static final byte CLEAR_TO_SEND = 3;
    /** Nothing but the count of released slots. */
    static final byte CREDIT = 4;

    private static final int SIGNATURE = 0;
    private static final int SLOT = 8;
    private static final int RELEASED = 12;
    private static final int LENGTH = 16;
    private static final int CONTRIBUTIONS = 20;
    private static final int KIND = 24;
    private static final int STRIPES = 25;
    private static final int BULK_SLOT = 26;
    private static final int ADDRESS = HEADER_BYTES;
    private static final int RAILS = ADDRESS + Long.BYTES;
    private static final int KEYS = RAILS + Long.BYTES;

    private final MemorySegment memory;
    private long start;

    IbMessage(MemorySegment memory) {
        this.memory = memory;
    }

    IbMessage at(long offset) {
        start = offset;
        return this;
    }

    /** Counts go out as their low 32 bits, which is enough, since both ends know them to within a window. */
    IbMessage begin(byte kind, long released) {
        memory.set(JAVA_BYTE, start + KIND, kind);
        memory.set(JAVA_INT_UNALIGNED, start + RELEASED, (int) released);
        return this;
    }

    IbMessage setSlot(long slot, long signature, int contributions, int bytes) {
        memory.set(JAVA_LONG_UNALIGNED, start + SIGNATURE, signature);
        memory.set(JAVA_INT_UNALIGNED, start + SLOT, (int) slot);
        memory.set(JAVA_INT_UNALIGNED, start + LENGTH, bytes);
        memory.set(JAVA_INT_UNALIGNED, start + CONTRIBUTIONS, contributions);
        return this;
    }

    void setStripes(int stripes, int bulkSlot) {
        memory.set(JAVA_BYTE, start + STRIPES, (byte) stripes);
        memory.set(JAVA_BYTE, start + BULK_SLOT, (byte) bulkSlot);
    }

    /** Sets a clear-to-send's address, and a bit for each rail that can reach it. */
    void setPlace(long address, int rails) {
        memory.set(JAVA_LONG_UNALIGNED, start + ADDRESS, address);
        memory.set(JAVA_INT_UNALIGNED, start + RAILS, rails);
    }

    void setKey(int rail, int remoteKey) {
        memory.set(JAVA_INT_UNALIGNED, start + KEYS + (long) rail * Integer.BYTES, remoteKey);
    }

    byte kind() {
        return memory.get(JAVA_BYTE, start + KIND);
    }

    long released(long near) {
        return widen(memory.get(JAVA_INT_UNALIGNED, start + RELEASED), near);
    }

    long slot(long near) {
        return widen(memory.get(JAVA_INT_UNALIGNED, start + SLOT), near);
    }

    long signature() {
        return memory.get(JAVA_LONG_UNALIGNED, start + SIGNATURE);
    }

    int bytes() {
        return memory.get(JAVA_INT_UNALIGNED, start + LENGTH);
    }

    int contributions() {
        return memory.get(JAVA_INT_UNALIGNED, start + CONTRIBUTIONS);
    }

    int stripes() {
        return memory.get(JAVA_BYTE, start + STRIPES);
    }

    int bulkSlot() {
        return memory.get(JAVA_BYTE, start + BULK_SLOT);
    }

    long address() {
        return memory.get(JAVA_LONG_UNALIGNED, start + ADDRESS);
    }

    int rails() {
        return memory.get(JAVA_INT_UNALIGNED, start + RAILS);
    }

    int key(int rail) {
        return memory.get(JAVA_INT_UNALIGNED, start + KEYS + (long) rail * Integer.BYTES);
    }

    private static long widen(int lowBits, long near) {
        int distance = lowBits - (int) near;
        return near + distance;
    }
}
