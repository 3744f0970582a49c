package io.jccl.internal.shm;

import static io.jccl.internal.transport.Block.PAGE_BYTES;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** A mapping of the start of a rank's own heap, which lasts while it has users. The heap's monitor guards it. */
final class HeapMapping {
    private final Arena arena = Arena.ofShared();
    private final SharedFile file;
    private final long offset;
    private final MemorySegment memory;
    private final BitSet privatePages = new BitSet();
    private long users = 1;

    /** Maps whole pages. The creator counts as the first user. */
    HeapMapping(SharedFile file, long offset, long bytes) throws IOException {
        this.file = file;
        this.offset = offset;
        memory = file.map(offset, bytes, arena);
    }

    MemorySegment memory() {
        return memory;
    }

    void retain() {
        users++;
    }

    void release() {
        if (--users == 0) {
            arena.close();
        }
    }

    /** Makes the pages of a range private. It skips those that already are, as the file's copy of them is stale. */
    void unshare(long position, long bytes) throws IOException {
        int end = Math.toIntExact(Math.ceilDiv(position + bytes, PAGE_BYTES));
        int first = privatePages.nextClearBit(Math.toIntExact(position / PAGE_BYTES));
        while (first < end) {
            int nextPrivate = privatePages.nextSetBit(first);
            int after = nextPrivate < 0 ? end : Math.min(nextPrivate, end);
            long start = (long) first * PAGE_BYTES;
            file.unshare(offset + start, (long) (after - first) * PAGE_BYTES, memory.address() + start);
            privatePages.set(first, after);
            first = privatePages.nextClearBit(after);
        }
    }
}
