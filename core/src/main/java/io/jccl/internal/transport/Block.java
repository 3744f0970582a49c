package io.jccl.internal.transport;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The zeroed host memory behind one buffer. It may be part of a mapping that holds many buffers, so a program gets only
 * a {@link #view}, which has its own lifetime.
 *
 * @param unshare makes the memory private, at the same address and with the same contents. Peers go on seeing it as it
 *     is now, and their writes no longer reach it
 * @param release gives the memory back. Any thread may run it, once, when no view can be used any more
 */
public record Block(MemorySegment memory, Runnable unshare, Runnable release) {
    /** A multiple of every page size in use: Arm servers have pages of 64 KiB. */
    public static final int PAGE_BYTES = 64 * 1024;

    /** Returns memory that no peer can address, padded to a multiple of its alignment. */
    @SuppressWarnings("MustBeClosedChecker") // Releasing the block closes the arena.
    public static Block ofPrivate(long bytes, int alignment) {
        Arena arena = Arena.ofShared();
        long padded = Math.max(bytes, Math.ceilDiv(bytes, alignment) * alignment);
        return new Block(arena.allocate(padded, alignment).asSlice(0, bytes), () -> {}, arena::close);
    }

    /** Returns the memory as a segment that throws once the arena has closed. */
    public MemorySegment view(Arena arena) {
        return memory.reinterpret(arena, null);
    }
}
