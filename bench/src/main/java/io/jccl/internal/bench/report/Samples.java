package io.jccl.internal.bench.report;

import java.util.Arrays;
import java.util.stream.DoubleStream;

/** Repeated measurements of one thing, and their statistics. Immutable. */
public final class Samples {
    private final double[] inOrder;
    private final double[] sorted;

    /** Takes at least one value. */
    public Samples(double[] values) {
        inOrder = values.clone();
        sorted = values.clone();
        Arrays.sort(sorted);
    }

    public DoubleStream inOrder() {
        return Arrays.stream(inOrder);
    }

    public double min() {
        return sorted[0];
    }

    public double max() {
        return sorted[sorted.length - 1];
    }

    public double mean() {
        return inOrder().sum() / inOrder.length;
    }

    public double median() {
        return percentile(50);
    }

    /** Returns a percentile by the nearest-rank method. */
    public double percentile(int percent) {
        return sorted[(int) Math.ceilDiv((long) percent * sorted.length, 100) - 1];
    }

    public double standardDeviation() {
        double mean = mean();
        return Math.sqrt(inOrder().map(value -> (value - mean) * (value - mean)).sum() / inOrder.length);
    }

    /** Returns the standard deviation as a percentage of the mean. */
    public double variationPercent() {
        return max() == 0 ? 0 : 100 * standardDeviation() / mean();
    }
}
