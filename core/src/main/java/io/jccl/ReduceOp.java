package io.jccl;

import io.jccl.internal.api.BuiltInOp;
import io.jccl.internal.api.CustomOp;
import io.jccl.internal.api.PreMultipliedSum;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * How the ranks' elements are combined. {@code docs/reference/numerics.md} gives the exact rules. Use the constants and
 * factory methods: a communicator rejects any other implementation.
 */
public interface ReduceOp {
    /** The sum. Integers wrap. */
    ReduceOp SUM = BuiltInOp.SUM;
    /** The product. Integers wrap. */
    ReduceOp PROD = BuiltInOp.PROD;
    /** The least value, or NaN if any rank holds one. */
    ReduceOp MIN = BuiltInOp.MIN;
    /** The greatest value, or NaN if any rank holds one. */
    ReduceOp MAX = BuiltInOp.MAX;
    /** The mean. It never overflows. For integers it is the true mean, rounded toward zero. */
    ReduceOp AVG = BuiltInOp.AVG;
    /** Bitwise and, of integers. */
    ReduceOp AND = BuiltInOp.AND;
    /** Bitwise or, of integers. */
    ReduceOp OR = BuiltInOp.OR;
    /** Bitwise exclusive or, of integers. */
    ReduceOp XOR = BuiltInOp.XOR;

    /** Returns the name by which ranks recognise that they asked for the same operation. */
    String name();

    /**
     * Returns a sum in which this rank's input is first multiplied by a factor. Each rank may give its own. With an
     * integer type the factor must be a whole number.
     *
     * {@snippet :
     * comm.allReduce(gradients, ReduceOp.preMultipliedSum((double) myCount / allCount));
     * }
     */
    static ReduceOp preMultipliedSum(double factor) {
        return new PreMultipliedSum(factor);
    }

    /**
     * Returns an operation of the caller's own. It must be associative and commutative, except in reproducible mode,
     * which applies it in rank order. It runs on the host.
     *
     * {@snippet :
     * ReduceOp largestMagnitude = ReduceOp.custom("largestMagnitude", (accumulator, operand, type) -> {
     *     for (long i = 0; i < accumulator.byteSize() / Float.BYTES; i++) {
     *         float a = Math.abs(accumulator.getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, i));
     *         float b = Math.abs(operand.getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, i));
     *         accumulator.setAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, i, Math.max(a, b));
     *     }
     * });
     * }
     *
     * @param name identifies the operation, and must be the same on every rank
     */
    static ReduceOp custom(String name, Combiner combiner) {
        return new CustomOp(Objects.requireNonNull(name, "name"), Objects.requireNonNull(combiner, "combiner"));
    }

    /** The body of a {@linkplain #custom custom} operation. */
    @FunctionalInterface
    interface Combiner {
        /**
         * Replaces each element of {@code accumulator} by its combination with the same element of {@code operand}.
         * The segments are equally long. They may be unaligned or cover any part of the buffers. Do not keep them.
         */
        void combine(MemorySegment accumulator, MemorySegment operand, DataType type);
    }
}
