package io.jccl.internal.shm;

import static io.jccl.internal.transport.Block.PAGE_BYTES;

import io.jccl.spi.Transport;

/**
 * Where things lie in a group's file: a page for the nonce, each member's inbound rings, then each member's heap. The
 * heaps are holes until they are used.
 *
 * @param heapBytes the most that one member can allocate
 */
record ShmLayout(int members, int slotBytes, long heapBytes) {
    private static final int MIN_SLOT_BYTES = 4096;
    private static final long RING_BUDGET_BYTES_PER_MEMBER = 8L << 20;
    /** Keeps the file's length within what any file system takes. */
    private static final long MAX_FILE_BYTES = 8L << 40;

    /** Picks the largest slots that fit a quarter of the free space, to leave room for splits and buffers. */
    static ShmLayout fitting(int members, int maxSlotBytes, long freeBytes, long totalBytes) {
        long budget = Math.min(RING_BUDGET_BYTES_PER_MEMBER, freeBytes / 4 / members);
        int slotBytes = maxSlotBytes;
        while (slotBytes > MIN_SLOT_BYTES && ringsEach(members) * ShmLink.ringBytes(slotBytes) > budget) {
            slotBytes /= 2;
        }
        return new ShmLayout(members, slotBytes, roundUpToPage(Math.min(totalBytes, MAX_FILE_BYTES / members)));
    }

    static long roundUpToPage(long bytes) {
        return Math.ceilDiv(bytes, PAGE_BYTES) * PAGE_BYTES;
    }

    long inboxBytes() {
        return ringsEach(members) * ShmLink.ringBytes(slotBytes);
    }

    long inbox(int member) {
        return PAGE_BYTES + member * inboxBytes();
    }

    long ring(int from, int to, int channel) {
        int sender = from < to ? from : from - 1;
        return inbox(to) + (sender * Transport.CHANNELS + channel) * ShmLink.ringBytes(slotBytes);
    }

    long ringsEnd() {
        return roundUpToPage(inbox(members));
    }

    long heap(int member) {
        return ringsEnd() + member * heapBytes;
    }

    long fileBytes() {
        return heap(members);
    }

    private static int ringsEach(int members) {
        return (members - 1) * Transport.CHANNELS;
    }
}
