package io.jccl.internal.path;

/**
 * The times of one collective at about one size, with a single copy and through slots. Which is faster depends on the
 * processor, on the size of the buffers' pages and on where the ranks run, and the last can change at any time. So a
 * few calls are trials. All ranks record the same times, and so decide alike.
 */
final class CopyTrials {
    /** After the first trials, one call in two to this power is a trial. */
    private static final int RARITY_BITS = 6;

    /** The latest two times of each way, in nanoseconds a byte. The trials alternate, and begin with slots. */
    private final double[] times = new double[4];

    private long trials;

    /** Takes the call's signature as a random number that all ranks have. */
    boolean isTrial(long signature) {
        return trials < times.length || signature >>> (Long.SIZE - RARITY_BITS) == 0;
    }

    boolean triesSingleCopy() {
        return trials % 2 == 1;
    }

    void record(long nanos, long bytes) {
        times[(int) (trials++ % times.length)] = (double) nanos / bytes;
    }

    /** Other work on the machine only ever makes a trial slower, so the better of two counts. */
    boolean favoursSingleCopy() {
        return Math.min(times[1], times[3]) < Math.min(times[0], times[2]);
    }
}
