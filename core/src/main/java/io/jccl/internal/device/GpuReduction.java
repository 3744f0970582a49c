package io.jccl.internal.device;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.api.BuiltInOp;

/**
 * What a kernel computes: its sources, reduced from left to right. A single source is copied, whatever the operation.
 *
 * @param sources at most {@link #MAX_SOURCES}, which also bounds the sinks
 * @param firstInputs how many ranks' inputs the first source holds; each of the others holds one. An integer average
 *     takes the inputs of all ranks at once
 * @param ranks the number of ranks in the whole reduction, by which an average divides
 */
@SuppressWarnings("ArrayRecordComponent") // Nobody compares reductions, and a list would box each address.
public record GpuReduction(long[] sources, DataType type, ReduceOp op, int firstInputs, int ranks) {
    /** The addresses are part of the kernel's parameter, and a longer parameter would slow every launch. */
    public static final int MAX_SOURCES = 64;

    public static GpuReduction copyOf(long source) {
        return new GpuReduction(new long[] {source}, DataType.UINT8, ReduceOp.SUM, 1, 1);
    }

    /** Returns whether a kernel can reduce with an operation. */
    public static boolean hasKernel(ReduceOp op) {
        return op instanceof BuiltInOp;
    }

    public boolean isCopy() {
        return sources.length == 1;
    }
}
