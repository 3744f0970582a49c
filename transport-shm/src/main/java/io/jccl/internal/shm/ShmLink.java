package io.jccl.internal.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.schedule.Place;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * Two rings of slots in shared memory, one each way. The thread that runs the rank's calls owns it.
 *
 * <p>A ring is the receiver's credit, the slots' headers, and half of the link's {@link PayloadPool}. A header is one
 * cache line that also holds the payload if that fits, so that a small message costs one cache miss. It also carries
 * the sender's credit for the opposite ring: while traffic flows both ways, nobody reads the credits in the rings, and
 * their lines stay with their writers.
 */
final class ShmLink implements Link {
    private static final VarHandle LONG = JAVA_LONG.varHandle();
    private static final int SLOTS = Place.Link.SLOTS;

    /** Two cache lines, since processors fetch them in pairs. */
    private static final int PADDING = 128;

    private static final int STAMP = 0;
    private static final int SIGNATURE = 8;
    private static final int CREDIT = 16;
    private static final int CONTRIBUTIONS_AND_AREA = 24;
    private static final int SMALL_PAYLOAD = 32;
    private static final int SMALL_PAYLOAD_BYTES = 32;

    private final MemorySegment memory;
    private final long outbound;
    private final long inbound;
    private final PayloadPool areas;
    private final long[] areaOffsets = new long[2 * PayloadPool.EACH_END];
    private long published;
    private long released;
    private boolean claimed;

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
        areas.skip(slots);
        LONG.setRelease(memory, inbound, areas.credit());
    }

    static long ringBytes(int slotBytes) {
        return PADDING + (long) SLOTS * (PADDING + slotBytes);
    }

    @Override
    public long claim(int bytes) {
        if (!areas.hasFree()) {
            // Acquires what the peer's release() released: it has finished reading those slots.
            areas.accept((long) LONG.getAcquire(memory, outbound));
            if (!areas.hasFree()) {
                return NOT_READY;
            }
        }
        claimed = true;
        return bytes <= SMALL_PAYLOAD_BYTES
                ? header(outbound, published) + SMALL_PAYLOAD
                : areaOffsets[areas.warmest()];
    }

    @Override
    public void publish(long signature, int totalContributions, int bytes) {
        // A small payload leaves its area untouched, so the warm ones stay here.
        int sent = bytes <= SMALL_PAYLOAD_BYTES ? areas.takeColdest() : areas.takeWarmest();
        claimed = false;
        long header = header(outbound, published);
        memory.set(JAVA_LONG_UNALIGNED, header + SIGNATURE, signature);
        memory.set(JAVA_LONG_UNALIGNED, header + CREDIT, areas.credit());
        memory.set(JAVA_LONG_UNALIGNED, header + CONTRIBUTIONS_AND_AREA, (long) totalContributions << 32 | sent);
        // Releases header and payload to the peer's peek().
        LONG.setRelease(memory, header + STAMP, ++published);
    }

    @Override
    public long peek(long signature, int bytes) {
        long header = header(inbound, released);
        if ((long) LONG.getAcquire(memory, header + STAMP) != released + 1) {
            return NOT_READY;
        }
        if (memory.get(JAVA_LONG_UNALIGNED, header + SIGNATURE) != signature) {
            return MISMATCH;
        }
        areas.accept(memory.get(JAVA_LONG_UNALIGNED, header + CREDIT));
        long contributionsAndArea = memory.get(JAVA_LONG_UNALIGNED, header + CONTRIBUTIONS_AND_AREA);
        contributions = (int) (contributionsAndArea >>> 32);
        area = PayloadPool.checked((int) contributionsAndArea);
        small = bytes <= SMALL_PAYLOAD_BYTES;
        return small ? header + SMALL_PAYLOAD : areaOffsets[area];
    }

    @Override
    public int contributions() {
        return contributions;
    }

    @Override
    public void release() {
        // An open claim already points at the warmest area, so that must not change now.
        if (small || claimed) {
            areas.giveBack(area);
        } else {
            areas.keep(area);
        }
        released++;
        LONG.setRelease(memory, inbound, areas.credit());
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

    private static long header(long ring, long sequence) {
        return ring + PADDING + (sequence % SLOTS) * PADDING;
    }
}
