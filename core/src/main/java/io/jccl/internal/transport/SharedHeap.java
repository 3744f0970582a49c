package io.jccl.internal.transport;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Host memory that one rank allocates on its own, and its peers can then address. One thread at a time calls it. */
public interface SharedHeap {
    /** What {@link #locate} returns for other memory. */
    long NOT_SHARED = -1;

    /**
     * Returns memory that stays mapped until it is released, even if the transport closes first. If its size is a
     * multiple of {@link Block#PAGE_BYTES}, so is its position. Once any block has been unshared, this method throws
     * and {@link #locate} finds nothing.
     *
     * @throws IOException if there is no room
     */
    Block allocate(long bytes) throws IOException;

    /** Returns where a native segment starts in this rank's heap, or {@link #NOT_SHARED}. */
    long locate(MemorySegment segment);

    /** Maps a part of a peer's heap for as long as an arena lives, even if the transport closes first. */
    MemorySegment map(int peer, long position, long bytes, Arena arena) throws IOException;

    /** Returns a peer's heap from its start to at least {@code end}. Earlier views of that heap may become invalid. */
    MemorySegment view(int peer, long end);
}
