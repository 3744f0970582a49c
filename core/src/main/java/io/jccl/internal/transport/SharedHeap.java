package io.jccl.internal.transport;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Host memory that one rank allocates on its own, and its peers can then address. One thread at a time calls it. */
public interface SharedHeap {
    /** What {@link #locate} returns for other memory. */
    long NOT_SHARED = -1;

    /**
     * Returns memory that stays mapped until it is released, even if the transport closes first. A whole number of
     * {@linkplain Block#PAGE_BYTES pages} starts on one. Once any block has been withdrawn, the heap gives and locates
     * no more.
     *
     * @throws IOException if there is no room
     */
    Block allocate(long bytes) throws IOException;

    /** Returns where a native segment starts in this rank's heap, or {@link #NOT_SHARED}. */
    long locate(MemorySegment segment);

    /** Maps a part of a peer's heap for as long as an arena lives, even if the transport closes first. */
    MemorySegment map(int peer, long position, long bytes, Arena arena) throws IOException;

    /** Returns a peer's heap from its start to {@code end} at least. It ends the life of earlier views of that peer. */
    MemorySegment view(int peer, long end);
}
