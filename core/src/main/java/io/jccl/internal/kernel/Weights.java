package io.jccl.internal.kernel;

import io.jccl.DataType;

/**
 * The constants of one pass of a float average, {@code (left * leftFactor + right * rightFactor) / divisor}. It
 * belongs to one {@link Reducer}, which refills it for each pass.
 */
final class Weights {
    private final int ranks;

    /** The largest power of two that is at most 1 / ranks: scaling by it is exact, and no sum of all can overflow. */
    private final double scale;

    private double leftFactor = 1;
    private double rightFactor = 1;
    private double divisor = 1;

    Weights(int ranks) {
        this.ranks = ranks;
        scale = Math.scalb(1.0, Integer.numberOfLeadingZeros(ranks - 1) - Integer.SIZE);
    }

    /** Sets the constants for the pass that adds source {@code index}, which is 1 in the first pass. */
    void prepare(DataType type, Sources sources, int index) {
        boolean narrow = NarrowFloats.isNarrow(type);
        leftFactor = index == 1 ? factor(narrow, sources.contributions(0)) : 1;
        rightFactor = factor(narrow, sources.contributions(index));
        divisor = 1;
        if (index == sources.count() - 1) {
            int total = 0;
            for (int i = 0; i <= index; i++) {
                total += sources.contributions(i);
            }
            if (narrow || total == ranks) {
                divisor = total * scale;
            }
        }
    }

    /** A partial result is a mean if it is narrow, and otherwise a sum that has been scaled already. */
    private double factor(boolean narrow, int contributions) {
        return narrow || contributions == 1 ? contributions * scale : 1;
    }

    double leftFactor() {
        return leftFactor;
    }

    double rightFactor() {
        return rightFactor;
    }

    double divisor() {
        return divisor;
    }
}
