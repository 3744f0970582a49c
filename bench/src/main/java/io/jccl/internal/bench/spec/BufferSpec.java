package io.jccl.internal.bench.spec;

/**
 * Where a benchmark's buffers are allocated.
 *
 * @param offsetElements their distance from an aligned address
 */
public record BufferSpec(Kind kind, int offsetElements) {
    public static final BufferSpec OWN_ALIGNED = new BufferSpec(Kind.OWN, 0);

    /** Who allocates the buffers. */
    public enum Kind {
        /** Native memory that the library does not know beforehand. */
        OWN,
        /** From {@code Communicator.allocate}. */
        ALLOCATED,
        /** From {@code Communicator.allocateOnDevice}. */
        DEVICE
    }
}
