package io.jccl.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jccl.DataType;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** Template of the kernels that take one element at a time, for short inputs, tails and what cannot be vectorised. */
final class ScalarKernel extends Kernel {
    private static final KernelSpec SPEC = Kernels.specOf(MethodHandles.lookup());
    private static final int LEFT_BYTES = SPEC.leftType().byteSize();
    private static final int RIGHT_BYTES = SPEC.type().byteSize();
    private static final int OUT_BYTES = SPEC.outType().byteSize();
    private static final boolean FLOATING_POINT = SPEC.type().isFloatingPoint();
    private static final boolean UNSIGNED = SPEC.isUnsigned();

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
        // Offsets come from the index. With running offsets, JDK 25 can deoptimise this loop again and again.
        for (int i = 0; i < bytes / RIGHT_BYTES; i++) {
            long a = get(asNative(left), leftOffset + (long) i * LEFT_BYTES, LEFT_BYTES);
            long b = get(asNative(right), rightOffset + (long) i * RIGHT_BYTES, RIGHT_BYTES);
            long result = FLOATING_POINT ? floats(a, b, weights) : Arithmetic.combine(SPEC.op(), UNSIGNED, a, b);
            set(asNative(out), outOffset + (long) i * OUT_BYTES, result);
        }
    }

    /** Takes and returns bits. The conversions to bits that are not "raw" make each NaN the canonical one. */
    private static long floats(long left, long right, Weights weights) {
        if (SPEC.type() == DataType.FLOAT64) {
            double a = Double.longBitsToDouble(left);
            double result = Arithmetic.combine(SPEC.op(), weights, a, Double.longBitsToDouble(right));
            return Double.doubleToLongBits(SPEC.divides() ? result / weights.divisor() : result);
        }
        float result =
                Arithmetic.combine(SPEC.op(), weights, decode(SPEC.leftType(), left), decode(SPEC.type(), right));
        if (SPEC.divides()) {
            result /= (float) weights.divisor();
        }
        return OUT_BYTES == Float.BYTES ? Float.floatToIntBits(result) : NarrowFloats.encode(SPEC.type(), result);
    }

    private static float decode(DataType type, long bits) {
        return type == DataType.FLOAT32 ? Float.intBitsToFloat((int) bits) : NarrowFloats.decode(type, (int) bits);
    }

    private static long get(MemorySegment segment, long offset, int elementBytes) {
        return switch (elementBytes) {
            case 1 -> segment.get(JAVA_BYTE, offset);
            case 2 -> segment.get(JAVA_SHORT_UNALIGNED, offset);
            case 4 -> segment.get(JAVA_INT_UNALIGNED, offset);
            default -> segment.get(JAVA_LONG_UNALIGNED, offset);
        };
    }

    private static void set(MemorySegment segment, long offset, long bits) {
        switch (OUT_BYTES) {
            case 1 -> segment.set(JAVA_BYTE, offset, (byte) bits);
            case 2 -> segment.set(JAVA_SHORT_UNALIGNED, offset, (short) bits);
            case 4 -> segment.set(JAVA_INT_UNALIGNED, offset, (int) bits);
            default -> segment.set(JAVA_LONG_UNALIGNED, offset, bits);
        }
    }
}
