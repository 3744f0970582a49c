package io.jccl.internal.bench.check;

import io.jccl.DataType;
import io.jccl.internal.bench.spec.Reduction;

/** Floating-point inputs of which every partial result is exact, so that no order of reduction rounds. */
record FloatContributions(DataType type, Reduction reduction, int ranks) implements Contributions {
    /** Twice this factor is still exact in the narrowest type. */
    private static final int LARGEST_FACTOR = 7;

    @Override
    public long input(int rank, int index) {
        return Elements.encode(type, value(rank, index));
    }

    @Override
    public long result(int index) {
        double result = value(0, index);
        for (int rank = 1; rank < ranks; rank++) {
            double value = value(rank, index);
            result = switch (reduction) {
                case PROD -> result * value;
                case MAX -> Math.max(result, value);
                case MIN -> Math.min(result, value);
                case MULSUM -> result + value * Reduction.multiplierOf(rank);
                default -> result + value;
            };
        }
        return Elements.encode(type, reduction == Reduction.AVG ? result / ranks : result);
    }

    private double value(int rank, int index) {
        long random = SeededBits.of(index, rank);
        int position = Contributions.positionOf(rank, ranks, index);
        int limit = Elements.exactLimit(type);
        return switch (reduction) {
            case PROD -> nonZero(random, position == 0 ? LARGEST_FACTOR : position == 1 ? 2 : 1);
            case MAX, MIN -> nonZero(random, limit);
            case MULSUM -> addend(random, position, limit / 2);
            default -> addend(random, position, limit);
        };
    }

    /** The ranks' magnitudes add up to at most the limit. If there are more ranks than that, the rest add zero. */
    private long addend(long random, int position, int limit) {
        return position < limit ? nonZero(random, Math.max(1, limit / ranks)) : 0;
    }

    private static long nonZero(long random, int largest) {
        long magnitude = 1 + (random >>> 1) % largest;
        return (random & 1) == 0 ? magnitude : -magnitude;
    }
}
