package io.jccl.internal.kernel;

import static io.jccl.internal.kernel.Float8Format.FLOAT32_INFINITY;
import static io.jccl.internal.kernel.Float8Format.FLOAT32_MANTISSA_BITS;
import static jdk.incubator.vector.VectorOperators.EQ;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.OR;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Template of the vector kernels for bfloat16 and the one-byte floats. They take whole vectors only.
 *
 * <p>Each 32-bit word of a vector holds two or four elements, its parts. Shifts take out one part of every word at a
 * time, so nothing moves between words. The float32 accumulator is left in that order: a vector for each part.
 *
 * <p>The rounding, which follows {@link NarrowFloats#encode}, is written inline. By that point of so large a method the
 * JIT has stopped inlining, and it allocates every vector that is passed to a real call.
 */
final class NarrowVectorKernel extends Kernel {
    private static final KernelSpec SPEC = Kernels.specOf(MethodHandles.lookup());
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorOperators.Binary OPERATOR = Vectors.operator(SPEC);
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final boolean AVERAGE = SPEC.op() == BuiltInOp.AVG;
    private static final boolean WIDE_LEFT = SPEC.leftType() == DataType.FLOAT32;
    private static final boolean WIDE_OUT = SPEC.outType() == DataType.FLOAT32;
    private static final int BITS = SPEC.type().byteSize() * Byte.SIZE;
    private static final int PARTS = Integer.SIZE / BITS;
    private static final boolean BFLOAT16 = SPEC.type() == DataType.BFLOAT16;

    /** This and the constants below mean nothing to bfloat16. */
    private static final Float8Format FORMAT = BFLOAT16 ? Float8Format.E5M2 : Float8Format.of(SPEC.type());

    private static final int DROPPED_BITS = FORMAT.droppedBits();
    private static final int REBIAS = FORMAT.rebias();
    private static final int MIN_NORMAL = FORMAT.minNormal();
    private static final int MAX_FINITE = FORMAT.maxFinite();

    @Override
    void combine(
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            int bytes,
            Weights weights) {
        float leftFactor = (float) weights.leftFactor();
        float rightFactor = (float) weights.rightFactor();
        float divisor = (float) weights.divisor();
        left = asNative(left);
        right = asNative(right);
        out = asNative(out);
        for (int i = 0; i < bytes; i += Vectors.BYTES) {
            IntVector zero = IntVector.zero(INTS);
            IntVector lefts = WIDE_LEFT ? zero : IntVector.fromMemorySegment(INTS, left, leftOffset + i, ORDER);
            IntVector rights = IntVector.fromMemorySegment(INTS, right, rightOffset + i, ORDER);
            IntVector outs = zero;
            for (int part = 0; part < PARTS; part++) {
                long wideAt = (long) i * PARTS + (long) part * Vectors.BYTES;
                FloatVector a = WIDE_LEFT
                        ? FloatVector.fromMemorySegment(FLOATS, left, leftOffset + wideAt, ORDER)
                        : widen(lefts.lanewise(LSHL, part * BITS));
                FloatVector b = widen(rights.lanewise(LSHL, part * BITS));
                FloatVector result = AVERAGE ? a.mul(leftFactor).add(b.mul(rightFactor)) : a.lanewise(OPERATOR, b);
                if (SPEC.divides()) {
                    result = result.div(divisor);
                }
                IntVector bits = result.reinterpretAsInts();
                if (WIDE_OUT) {
                    result.intoMemorySegment(out, outOffset + wideAt, ORDER);
                } else if (BFLOAT16) {
                    IntVector rounded =
                            bits.add(0x7fff).add(bits.lanewise(LSHR, 16).and(1));
                    IntVector canonical = rounded.blend(
                            0x7fc0_0000, bits.and(Integer.MAX_VALUE).compare(GT, FLOAT32_INFINITY));
                    outs = outs.lanewise(LSHL, BITS).or(canonical.lanewise(LSHR, 16));
                } else {
                    IntVector magnitude = bits.and(Integer.MAX_VALUE);
                    IntVector clamped = magnitude.min(MAX_FINITE);
                    IntVector exponent = clamped.and(FLOAT32_INFINITY).max(MIN_NORMAL);
                    IntVector rounder = exponent.add(DROPPED_BITS << FLOAT32_MANTISSA_BITS);
                    FloatVector rounded = clamped.reinterpretAsFloats().add(rounder.reinterpretAsFloats());
                    IntVector significand = rounded.reinterpretAsInts().sub(rounder);
                    IntVector code = significand.add(exponent.sub(MIN_NORMAL).lanewise(LSHR, DROPPED_BITS));
                    if (FORMAT.infinityCode() != FORMAT.largestCode()) {
                        code = code.blend(FORMAT.infinityCode(), magnitude.compare(EQ, FLOAT32_INFINITY));
                    }
                    IntVector sign = bits.lanewise(LSHR, 24).and(Float8Format.SIGN);
                    IntVector element = code.or(sign).blend(FORMAT.nanCode(), magnitude.compare(GT, FLOAT32_INFINITY));
                    outs = outs.lanewise(LSHL, BITS).or(element);
                }
            }
            if (!WIDE_OUT) {
                outs.intoMemorySegment(out, outOffset + i, ORDER);
            }
        }
    }

    /** Decodes the element at the high end of each word, as {@link NarrowFloats#decode} does. */
    private static FloatVector widen(IntVector words) {
        if (BFLOAT16) {
            return words.and(0xffff_0000).reinterpretAsFloats();
        }
        IntVector code = words.lanewise(LSHR, 8 - FORMAT.exponentBits()).and(Float8Format.CODE_MASK << DROPPED_BITS);
        FloatVector asSubnormal = code.add(MIN_NORMAL).reinterpretAsFloats().sub(Float.intBitsToFloat(MIN_NORMAL));
        return code.add(REBIAS)
                .min(asSubnormal.reinterpretAsInts())
                .lanewise(OR, FLOAT32_INFINITY, code.compare(GT, FORMAT.largestCode() << DROPPED_BITS))
                .or(words.and(Integer.MIN_VALUE))
                .reinterpretAsFloats();
    }
}
