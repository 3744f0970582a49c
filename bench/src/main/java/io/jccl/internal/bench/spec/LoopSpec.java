package io.jccl.internal.bench.spec;

/**
 * How one measurement is taken.
 *
 * @param warmups untimed iterations before the timed ones
 * @param checks checked iterations after them
 * @param timesEach whether the clock is also read after every iteration
 */
public record LoopSpec(
        int warmups,
        int iterations,
        int callsPerIteration,
        Blocking blocking,
        int checks,
        boolean timesEach,
        Average average) {

    /** The values of {@code -z}, in order. */
    public enum Blocking {
        GROUPED,
        BARRIER_AFTER_EACH_CALL,
        ONE_CALL_AT_A_TIME,
        UNTIMED_BARRIER_AFTER_EACH_ITERATION
    }

    /** The values of {@code -a}, in order. They say how the ranks' times are combined. */
    public enum Average {
        FIRST_RANK,
        MEAN,
        MIN,
        MAX
    }

    /** Returns the benchmark's usual loop, without a check. */
    public static LoopSpec plain(int warmups, int iterations) {
        return new LoopSpec(warmups, iterations, 1, Blocking.GROUPED, 0, false, Average.MEAN);
    }

    /** Returns the same loop with another length, and no more than one warm-up and one check. */
    public LoopSpec shortenedTo(int iterations) {
        return new LoopSpec(
                Math.min(warmups, 1), iterations, callsPerIteration, blocking, Math.min(checks, 1), timesEach, average);
    }

    public LoopSpec withIterations(int count) {
        return new LoopSpec(warmups, count, callsPerIteration, blocking, checks, timesEach, average);
    }

    public LoopSpec unchecked() {
        return new LoopSpec(warmups, iterations, callsPerIteration, blocking, 0, timesEach, average);
    }

    /** Returns the loop of one unchecked iteration. */
    public LoopSpec once() {
        return new LoopSpec(0, 1, callsPerIteration, blocking, 0, timesEach, average);
    }
}
