package io.jccl.internal.bench.check;

import io.jccl.DataType;
import io.jccl.internal.bench.spec.Reduction;

/** Random integer inputs. They are chosen so that a product, an AND or an OR of many does not become constant. */
record IntegerContributions(DataType type, Reduction reduction, int ranks) implements Contributions {
    @Override
    public long input(int rank, int index) {
        long random = SeededBits.of(index, rank);
        int position = Contributions.positionOf(rank, ranks, index);
        long bits = switch (reduction) {
            case PROD -> random | 1;
            case AND -> position < 2 ? random : -1;
            case OR -> position < 2 ? random : 0;
            default -> random;
        };
        return Elements.extend(type, bits);
    }

    @Override
    public long result(int index) {
        if (reduction == Reduction.AVG) {
            return mean(index);
        }
        long result = input(0, index);
        for (int rank = 1; rank < ranks; rank++) {
            long input = input(rank, index);
            result = switch (reduction) {
                case SUM, AVG -> result + input;
                case MULSUM -> result + input * Reduction.multiplierOf(rank);
                case PROD -> result * input;
                case MAX -> isLess(result, input) ? input : result;
                case MIN -> isLess(result, input) ? result : input;
                case AND -> result & input;
                case OR -> result | input;
                case XOR -> result ^ input;
            };
        }
        return result;
    }

    private boolean isLess(long left, long right) {
        return Elements.isUnsigned(type) ? Long.compareUnsigned(left, right) < 0 : left < right;
    }

    /** Adds each input's quotient and remainder apart, so that neither sum overflows. */
    private long mean(int index) {
        boolean unsigned = Elements.isUnsigned(type);
        long quotients = 0;
        long remainders = 0;
        for (int rank = 0; rank < ranks; rank++) {
            long input = input(rank, index);
            long quotient = unsigned ? Long.divideUnsigned(input, ranks) : Math.floorDiv(input, ranks);
            quotients += quotient;
            remainders += input - quotient * ranks;
        }
        long floor = quotients + remainders / ranks;
        return !unsigned && floor < 0 && remainders % ranks != 0 ? floor + 1 : floor;
    }
}
