package io.jccl.system.support;

import io.jccl.DataType;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/** Inputs that differ by rank, position and seed, and their reduction by a plain loop over the ranks. */
record Reference(DataType type, Op op, int ranks, long seed, boolean orderMatters) {
    private static final double[] EXACT_FACTORS = {1, -1, 2, 0.5};

    /**
     * Inputs repeat after this many elements, so that a long buffer costs little more than a short one. It is a prime,
     * so that a misplaced tile does not land on equal data.
     */
    private static final int PERIOD = 1021;

    /** Returns a range of a rank's input elements. */
    byte[] inputs(int rank, int first, int count) {
        return range(first, count, position -> input(rank, position));
    }

    /** Returns a range of the reduced elements. */
    byte[] results(int first, int count) {
        return range(first, count, type.isFloatingPoint() ? this::reducedFloat : this::reducedInteger);
    }

    private byte[] range(int first, int count, LongUnaryOperator element) {
        long[] elements = new long[Math.min(count, PERIOD)];
        Arrays.setAll(elements, i -> element.applyAsLong((first + i) % PERIOD));
        byte[] period = Elements.toBytes(type, elements);
        byte[] bytes = new byte[count * type.byteSize()];
        for (int at = 0; at < bytes.length; at += period.length) {
            System.arraycopy(period, 0, bytes, at, Math.min(period.length, bytes.length - at));
        }
        return bytes;
    }

    /** Unless order is to matter, floats are chosen so that no partial sum or product of eight is rounded. */
    private long input(int rank, long position) {
        long random = scramble(scramble(seed * 31 + rank) + position);
        if (!type.isFloatingPoint()) {
            return Elements.truncate(type, op == Op.PROD ? random | 1 : random);
        }
        double value;
        if (orderMatters) {
            value = op == Op.PROD
                    ? 1 + (random % 1000) / 3000.0
                    : Math.scalb((random % 1_000_003) / 1e6, (int) (random >>> 62));
        } else if (op == Op.PROD) {
            value = EXACT_FACTORS[Math.floorMod(random, EXACT_FACTORS.length)];
        } else {
            value = (double) (random % (isNarrow() && op != Op.MIN && op != Op.MAX ? 2 : isNarrow() ? 8 : 1000));
        }
        return Elements.ofDouble(type, value);
    }

    /** Only a narrow average may be off: it is a running mean of values up to 1, rounded at each hop. */
    boolean accepts(long expected, long actual) {
        if (expected == actual || orderMatters || op != Op.AVG || !isNarrow()) {
            return expected == actual;
        }
        double ulpBelowOne = 1 - Elements.toDouble(type, Elements.ofDouble(type, 1) - 1);
        double error = Math.abs(Elements.toDouble(type, expected) - Elements.toDouble(type, actual));
        return error <= ulpBelowOne * (ranks + 2) / 4;
    }

    private long reducedInteger(long position) {
        if (op == Op.AVG) {
            return Elements.mean(type, ranks, rank -> input(rank, position));
        }
        boolean unsigned = Elements.isUnsigned(type);
        long result = 0;
        for (int rank = 0; rank < ranks; rank++) {
            long value = Elements.toLong(type, input(rank, position));
            value *= op == Op.PRE_MULTIPLIED_SUM ? Op.factor(type, rank) : 1;
            boolean less = unsigned ? Long.compareUnsigned(value, result) < 0 : value < result;
            result = rank == 0
                    ? value
                    : switch (op) {
                        case SUM, AVG, PRE_MULTIPLIED_SUM -> result + value;
                        case PROD -> result * value;
                        case MIN -> less ? value : result;
                        case MAX -> less ? result : value;
                        case AND -> result & value;
                        case OR -> result | value;
                        case XOR, CUSTOM -> result ^ value;
                    };
        }
        return Elements.truncate(type, result);
    }

    private long reducedFloat(long position) {
        double result = 0;
        for (int rank = 0; rank < ranks; rank++) {
            double value = Elements.toDouble(type, input(rank, position));
            if (op == Op.PRE_MULTIPLIED_SUM) {
                value = Elements.toDouble(type, Elements.ofDouble(type, value * Op.factor(type, rank)));
            }
            result = rank == 0
                    ? value
                    : accumulate(
                            switch (op) {
                                case PROD -> result * value;
                                case MIN -> Math.min(result, value);
                                case MAX -> Math.max(result, value);
                                default -> result + value;
                            });
        }
        return Elements.ofDouble(type, op == Op.AVG ? accumulate(result / ranks) : result);
    }

    /** A double has enough digits that rounding it again gives what float32 arithmetic would. */
    private double accumulate(double value) {
        return type == DataType.FLOAT64 ? value : (float) value;
    }

    private boolean isNarrow() {
        return type.isFloatingPoint() && type.byteSize() < Float.BYTES;
    }

    private static long scramble(long value) {
        long mixed = (value ^ (value >>> 31)) * 0xD6E8FEB86659FD93L + 1;
        mixed = (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
        return mixed ^ (mixed >>> 32);
    }
}
