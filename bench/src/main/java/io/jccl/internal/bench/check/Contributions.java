package io.jccl.internal.bench.check;

import io.jccl.DataType;
import io.jccl.internal.bench.spec.Reduction;

/** The ranks' inputs to many one-element reductions, and their results. Elements are the low bits of a long. */
interface Contributions {
    static Contributions of(DataType type, Reduction reduction, int ranks) {
        if (!type.isFloatingPoint()) {
            return new IntegerContributions(type, reduction, ranks);
        }
        return reduction == Reduction.AVG && type.byteSize() < Float.BYTES
                ? new NarrowMeanContributions(type, ranks)
                : new FloatContributions(type, reduction, ranks);
    }

    /** Returns the position of a rank in an order that is rotated at random for each index. */
    static int positionOf(int rank, int ranks, int index) {
        return Math.floorMod(rank + (SeededBits.of(index, -2) >> 1), ranks);
    }

    long input(int rank, int index);

    long result(int index);
}
