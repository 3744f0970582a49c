package io.jccl.internal.model;

/**
 * One run of a step, real or simulated, on one tile.
 *
 * @param step {@linkplain StepFormat in words}
 * @param startMicros when it had all that it waited for
 */
public record Span(int rank, int lane, String step, long tile, long bytes, double startMicros, double endMicros) {
    /** More than a timeline's viewer takes well. */
    public static final int MOST_IN_A_TRACE = 1_000_000;

    public Span movedBy(double micros) {
        return new Span(rank, lane, step, tile, bytes, startMicros + micros, endMicros + micros);
    }
}
