package io.jccl.internal.bench.spec;

/**
 * What a point-to-point benchmark measures.
 *
 * @param iterations timed ones at each size, or {@link #BY_SIZE}
 * @param window the messages that a bandwidth test sends before it waits for an answer
 */
public record PointToPointSpec(
        Pattern pattern, Sizes sizes, int iterations, int warmupIterations, int window, BufferSpec memory) {
    public static final int BY_SIZE = 0;

    private static final long SMALL_BYTES = 8192;
    private static final int LARGE_DIVISOR = 10;
    private static final long MAX_BYTES_IN_GROUP = 16 << 20;

    /** Who sends, and when. */
    public enum Pattern {
        /** A message and its echo. */
        LATENCY,
        /** A window of messages from rank 0, and an empty answer. */
        BW,
        /** A window each way at once. */
        BIBW
    }

    public int iterationsAt(long bytes) {
        int ofSmallMessages = pattern == Pattern.LATENCY ? 1000 : 200;
        return iterations != BY_SIZE ? iterations : ofSmallMessages / (bytes <= SMALL_BYTES ? 1 : LARGE_DIVISOR);
    }

    /** Returns the bytes that each direction needs. Messages that are received in one group need separate room. */
    public long bufferBytes() {
        long largest = sizes.largestBytes();
        return pattern == Pattern.BIBW ? Math.max(largest, Math.min(largest * window, MAX_BYTES_IN_GROUP)) : largest;
    }

    /** Returns the messages of one iteration, in both directions. */
    public long messages() {
        return switch (pattern) {
            case LATENCY -> 2;
            case BW -> window;
            case BIBW -> 2L * window;
        };
    }
}
