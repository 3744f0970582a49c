package io.jccl.internal.model;

/**
 * One execution of a step on one tile, real or simulated.
 *
 * @param step the step as {@link StepFormat} writes it
 * @param startMicros when everything that it waited for had arrived
 */
public record Span(int rank, int lane, String step, long tile, long bytes, double startMicros, double endMicros) {
    /** Timeline viewers do not cope with more spans than this. */
    public static final int MOST_IN_A_TRACE = 1_000_000;

    public Span movedBy(double micros) {
        return new Span(rank, lane, step, tile, bytes, startMicros + micros, endMicros + micros);
    }
}
