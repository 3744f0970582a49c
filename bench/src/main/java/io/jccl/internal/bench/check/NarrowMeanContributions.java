package io.jccl.internal.bench.check;

import io.jccl.DataType;

/**
 * Inputs to an average of one- or two-byte floats, which rounds at every hop. One rank holds the next value above the
 * mean, one the next value below, and the others the mean. The last bit of the mean is zero, so the average of any two
 * or more inputs rounds to the mean.
 */
record NarrowMeanContributions(DataType type, int ranks) implements Contributions {
    @Override
    public long input(int rank, int index) {
        int position = Contributions.positionOf(rank, ranks, index);
        return result(index) + (ranks == 1 || position > 1 ? 0 : position == 0 ? 1 : -1);
    }

    @Override
    public long result(int index) {
        long random = SeededBits.of(index, -1);
        double magnitude = Math.scalb(1 + (random & 1023) / 1024.0, Math.floorMod(random >> 10, 10) - 3);
        return Elements.encode(type, random < 0 ? -magnitude : magnitude) & -2;
    }
}
