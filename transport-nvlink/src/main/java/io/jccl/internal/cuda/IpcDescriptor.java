package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * What one rank tells another about an address. As bytes, it follows the allocation's IPC handle.
 *
 * @param process tells the exporting process from all others
 * @param gpu the low half of the GPU's identity, which is enough to tell those of one host apart
 * @param bufferId the low half of the allocation's, which with its base tells it from all earlier ones
 * @param base the start of the allocation, in the exporting process
 * @param bytes the length of the allocation
 * @param offset where in the allocation the address lies
 */
record IpcDescriptor(long process, int gpu, int bufferId, long base, long bytes, long offset) {
    private static final long PROCESS = Context.HANDLE_BYTES;
    private static final long GPU = PROCESS + Long.BYTES;
    private static final long BUFFER_ID = GPU + Integer.BYTES;
    private static final long BASE = BUFFER_ID + Integer.BYTES;
    private static final long BYTES = BASE + Long.BYTES;
    private static final long OFFSET = BYTES + Long.BYTES;

    static IpcDescriptor read(MemorySegment from, long at) {
        return new IpcDescriptor(
                from.get(JAVA_LONG_UNALIGNED, at + PROCESS),
                from.get(JAVA_INT_UNALIGNED, at + GPU),
                from.get(JAVA_INT_UNALIGNED, at + BUFFER_ID),
                from.get(JAVA_LONG_UNALIGNED, at + BASE),
                from.get(JAVA_LONG_UNALIGNED, at + BYTES),
                from.get(JAVA_LONG_UNALIGNED, at + OFFSET));
    }

    static MemorySegment readHandle(MemorySegment from, long at) {
        return from.asSlice(at, Context.HANDLE_BYTES);
    }

    void write(MemorySegment handle, MemorySegment to, long at) {
        MemorySegment.copy(handle, 0, to, at, Context.HANDLE_BYTES);
        to.set(JAVA_LONG_UNALIGNED, at + PROCESS, process);
        to.set(JAVA_INT_UNALIGNED, at + GPU, gpu);
        to.set(JAVA_INT_UNALIGNED, at + BUFFER_ID, bufferId);
        to.set(JAVA_LONG_UNALIGNED, at + BASE, base);
        to.set(JAVA_LONG_UNALIGNED, at + BYTES, bytes);
        to.set(JAVA_LONG_UNALIGNED, at + OFFSET, offset);
    }

    /** Returns whether the two allocations have addresses of one process in common. */
    boolean overlaps(IpcDescriptor other) {
        return process == other.process && base < other.base + other.bytes && other.base < base + bytes;
    }
}
