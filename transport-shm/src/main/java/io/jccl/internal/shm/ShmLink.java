package io.jccl.internal.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * Two rings of slots in shared memory, one each way. The thread that runs the rank's calls owns it.
 *
 * <p>A ring is the receiver's credits, the slots' headers, and half of the link's {@link PayloadPool}. A header also
 * holds the payload if that fits, so that a small message costs one cache miss. Such a message needs no payload area,
 * and there are many more headers than areas, so that a rank that only sends need not wait for each round trip. A
 * header also carries the sender's credits for the opposite ring: while traffic flows both ways, nobody reads the
 * credits in the rings, and their lines stay with their writers.
 */
final class ShmLink implements Link {
    private static final VarHandle LONG = JAVA_LONG.varHandle();
    static final int HEADERS = 128;

    /** A waiting sender takes the credits' cache line away, so the receiver of small messages seldom writes it. */
    static final int HEADERS_PER_CREDIT = 32;

    /** Two cache lines, since processors fetch them in pairs. */
    private static final int PADDING = 128;

    private static final int HEADER_BYTES = 64;

    // The credits at the start of a ring.
    private static final int AREAS_GIVEN_BACK = 0;
    private static final int SLOTS_RELEASED = 8;

    /** The low half of the slot's number, then 24 bits of contributions, and the payload's area in the lowest byte. */
    private static final int STAMP = 0;

    private static final int SIGNATURE = 8;
    private static final int CREDITS = 16;
    private static final int SMALL_PAYLOAD = 32;
    private static final int SMALL_PAYLOAD_BYTES = HEADER_BYTES - SMALL_PAYLOAD;
    private static final int CONTRIBUTIONS_MASK = 0xFFFFFF;

    private final MemorySegment memory;
    private final long outbound;
    private final long inbound;
    private final PayloadPool areas;
    private final long[] areaOffsets = new long[2 * PayloadPool.EACH_END];
    private long published;
    private long released;
    private long releasedByPeer;
    private boolean claimedArea;

    // These describe the peeked slot.
    private int contributions;
    private int area;
    private boolean small;

    /** Takes the offsets of the two rings, which are zeroed. */
    ShmLink(MemorySegment memory, long outbound, long inbound, int slotBytes) {
        this.memory = memory;
        this.outbound = outbound;
        this.inbound = inbound;
        areas = new PayloadPool(outbound < inbound ? 0 : PayloadPool.EACH_END);
        Arrays.setAll(areaOffsets, number -> {
            long ring = number < PayloadPool.EACH_END ? Math.min(outbound, inbound) : Math.max(outbound, inbound);
            return ring + ringBytes(0) + (long) (number % PayloadPool.EACH_END) * slotBytes;
        });
    }

    /** Advances an unused link's counts by that many slots each way, so that tests can reach large counts. */
    void skip(long slots) {
        published = slots;
        released = slots;
        releasedByPeer = slots;
        areas.skip(slots);
        for (long slot = slots - HEADERS; slot < slots; slot++) {
            LONG.setRelease(memory, header(inbound, slot) + STAMP, (slot + 1) << Integer.SIZE);
        }
        publishCredits();
    }

    static long ringBytes(int slotBytes) {
        return PADDING + HEADERS * HEADER_BYTES + (long) PayloadPool.EACH_END * slotBytes;
    }

    @Override
    public long claim(int bytes) {
        boolean needsArea = bytes > SMALL_PAYLOAD_BYTES;
        if (!hasRoom(needsArea)) {
            // Acquires what the peer's release() released: it has finished reading those slots.
            areas.accept((long) LONG.getAcquire(memory, outbound + AREAS_GIVEN_BACK));
            releasedByPeer = Math.max(releasedByPeer, (long) LONG.getAcquire(memory, outbound + SLOTS_RELEASED));
            if (!hasRoom(needsArea)) {
                return NOT_READY;
            }
            if (!needsArea) {
                prefetchFreeHeaders();
            }
        }
        claimedArea = needsArea;
        return needsArea ? areaOffsets[areas.warmest()] : header(outbound, published) + SMALL_PAYLOAD;
    }

    @Override
    public void publish(long signature, int totalContributions, int bytes) {
        int sent = bytes > SMALL_PAYLOAD_BYTES ? areas.takeWarmest() : 0;
        claimedArea = false;
        long header = header(outbound, published++);
        memory.set(JAVA_LONG_UNALIGNED, header + SIGNATURE, signature);
        memory.set(JAVA_LONG_UNALIGNED, header + CREDITS + AREAS_GIVEN_BACK, areas.credit());
        memory.set(JAVA_LONG_UNALIGNED, header + CREDITS + SLOTS_RELEASED, released);
        long stamp = published << Integer.SIZE | (long) (totalContributions & CONTRIBUTIONS_MASK) << Byte.SIZE | sent;
        // Releases header and payload to the peer's peek().
        LONG.setRelease(memory, header + STAMP, stamp);
    }

    @Override
    public long peek(long signature, int bytes) {
        long header = header(inbound, released);
        long stamp = (long) LONG.getAcquire(memory, header + STAMP);
        if ((int) (stamp >>> Integer.SIZE) != (int) (released + 1)) {
            return NOT_READY;
        }
        if (memory.get(JAVA_LONG_UNALIGNED, header + SIGNATURE) != signature) {
            return MISMATCH;
        }
        areas.accept(memory.get(JAVA_LONG_UNALIGNED, header + CREDITS + AREAS_GIVEN_BACK));
        releasedByPeer = Math.max(releasedByPeer, memory.get(JAVA_LONG_UNALIGNED, header + CREDITS + SLOTS_RELEASED));
        contributions = (int) stamp >>> Byte.SIZE;
        area = PayloadPool.checked((int) stamp);
        small = bytes <= SMALL_PAYLOAD_BYTES;
        return small ? header + SMALL_PAYLOAD : areaOffsets[area];
    }

    @Override
    public int contributions() {
        return contributions;
    }

    @Override
    public void release() {
        released++;
        if (small) {
            if ((released & (HEADERS_PER_CREDIT - 1)) == 0) {
                publishCredits();
                prefetchInboundHeaders();
            }
            return;
        }
        // An open claim already points at the warmest area, so that must not change now.
        if (claimedArea) {
            areas.giveBack(area);
        } else {
            areas.keep(area);
        }
        publishCredits();
    }

    @Override
    public MemorySegment sendMemory() {
        return memory;
    }

    @Override
    public MemorySegment receiveMemory() {
        return memory;
    }

    @Override
    public boolean flush() {
        return true;
    }

    @Override
    public boolean outlastsPeer() {
        return false;
    }

    private boolean hasRoom(boolean needsArea) {
        return published - releasedByPeer < HEADERS && (!needsArea || areas.hasFree());
    }

    /**
     * A rank that only sends would wait for one cache line after another. Writing to all the free ones makes the
     * processor fetch them at the same time. Java has no prefetch instruction.
     */
    private void prefetchFreeHeaders() {
        for (long slot = published + 1; slot - releasedByPeer < HEADERS; slot++) {
            memory.set(JAVA_LONG_UNALIGNED, header(outbound, slot) + SIGNATURE, 0L);
        }
    }

    /** Does the same for a rank that only receives. The compiler may not drop an opaque read. */
    private void prefetchInboundHeaders() {
        for (int slot = 0; slot < HEADERS_PER_CREDIT; slot++) {
            var _ = (long) LONG.getOpaque(memory, header(inbound, released + slot) + STAMP);
        }
    }

    private void publishCredits() {
        LONG.setRelease(memory, inbound + AREAS_GIVEN_BACK, areas.credit());
        LONG.setRelease(memory, inbound + SLOTS_RELEASED, released);
    }

    private static long header(long ring, long sequence) {
        return ring + PADDING + (sequence & (HEADERS - 1)) * HEADER_BYTES;
    }
}
