package io.jccl.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;

/**
 * The template of the kernels that the JIT vectorises by itself, for integers, float16, float32 and float64.
 *
 * <p>The JIT does not vectorise a loop that stores to a segment, which might overlap an input, so results go through an
 * array that stays in cache. It does not vectorise loads of floats from a segment, and any load from one is slow until
 * C2 has compiled it, so inputs are copied to arrays first. Nor does it vectorise a test for NaN, which is left to
 * {@link Nans}.
 */
final class ArrayKernel extends Kernel {
    private static final KernelSpec SPEC = Kernels.specOf(MethodHandles.lookup());
    private static final BuiltInOp OP = SPEC.op();
    private static final boolean FLOATING_POINT = SPEC.type().isFloatingPoint();
    private static final boolean UNSIGNED = SPEC.isUnsigned();
    private static final int LEFT_BYTES = SPEC.leftType().byteSize();
    private static final int RIGHT_BYTES = SPEC.type().byteSize();
    private static final int OUT_BYTES = SPEC.outType().byteSize();
    private static final ValueLayout LEFT_LAYOUT = layout(SPEC.leftType());
    private static final ValueLayout RIGHT_LAYOUT = layout(SPEC.type());
    private static final ValueLayout OUT_LAYOUT = layout(SPEC.outType());
    private static final boolean COPIES_LEFT = SPEC.leftType() != DataType.FLOAT16;
    private static final boolean COPIES_RIGHT = SPEC.type() != DataType.FLOAT16;
    private static final boolean ADDS_FLOATS = SPEC.type() == DataType.FLOAT32 && OP == BuiltInOp.SUM;
    private static final int LENGTH = 8192 / Math.max(LEFT_BYTES, OUT_BYTES);

    private final Object lefts = Array.newInstance(LEFT_LAYOUT.carrier(), COPIES_LEFT ? LENGTH : 0);
    private final Object rights = Array.newInstance(RIGHT_LAYOUT.carrier(), COPIES_RIGHT ? LENGTH : 0);
    private final Object outs = COPIES_RIGHT ? rights : Array.newInstance(OUT_LAYOUT.carrier(), LENGTH);

    private final Nans nans = new Nans();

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
        int total = bytes / RIGHT_BYTES;
        for (long done = 0; done < total; done += LENGTH) {
            int count = (int) Math.min(LENGTH, total - done);
            long leftAt = leftOffset + done * LEFT_BYTES;
            long rightAt = rightOffset + done * RIGHT_BYTES;
            if (COPIES_LEFT) {
                MemorySegment.copy(asNative(left), LEFT_LAYOUT, leftAt, lefts, 0, count);
            }
            if (COPIES_RIGHT) {
                MemorySegment.copy(asNative(right), RIGHT_LAYOUT, rightAt, rights, 0, count);
            }
            if (!FLOATING_POINT) {
                combineIntegers(count);
            } else if (SPEC.type() == DataType.FLOAT64) {
                combineDoubles(count, weights);
            } else if (ADDS_FLOATS) {
                addFloats((float[]) lefts, (float[]) rights, count);
            } else {
                combineFloats(left, leftAt, right, rightAt, count, weights);
            }
            MemorySegment.copy(outs, 0, asNative(out), OUT_LAYOUT, outOffset + done * OUT_BYTES, count);
        }
        if (FLOATING_POINT && SPEC.outType() == SPEC.type()) {
            nans.canonicalize(SPEC.type(), asNative(out), outOffset, bytes);
        }
    }

    private void combineIntegers(int count) {
        for (int i = 0; i < count; i++) {
            if (RIGHT_BYTES == Byte.BYTES) {
                ((byte[]) outs)[i] = (byte) Arithmetic.combine(OP, UNSIGNED, ((byte[]) lefts)[i], ((byte[]) rights)[i]);
            } else if (RIGHT_BYTES == Integer.BYTES) {
                ((int[]) outs)[i] = Arithmetic.combine(OP, UNSIGNED, ((int[]) lefts)[i], ((int[]) rights)[i]);
            } else {
                ((long[]) outs)[i] = Arithmetic.combine(OP, UNSIGNED, ((long[]) lefts)[i], ((long[]) rights)[i]);
            }
        }
    }

    private void combineDoubles(int count, Weights weights) {
        for (int i = 0; i < count; i++) {
            double result = Arithmetic.combine(OP, weights, ((double[]) lefts)[i], ((double[]) rights)[i]);
            ((double[]) outs)[i] = SPEC.divides() ? result / weights.divisor() : result;
        }
    }

    /** The commonest reduction has a loop with no call in it, which is quick even before the JIT has optimised it. */
    private static void addFloats(float[] left, float[] rightAndOut, int count) {
        for (int i = 0; i < count; i++) {
            rightAndOut[i] += left[i];
        }
    }

    private void combineFloats(
            MemorySegment left, long leftAt, MemorySegment right, long rightAt, int count, Weights weights) {
        for (int i = 0; i < count; i++) {
            float a = COPIES_LEFT ? ((float[]) lefts)[i] : float16(left, leftAt, i);
            float b = COPIES_RIGHT ? ((float[]) rights)[i] : float16(right, rightAt, i);
            float combined = Arithmetic.combine(OP, weights, a, b);
            float result = SPEC.divides() ? combined / (float) weights.divisor() : combined;
            if (SPEC.outType() == DataType.FLOAT16) {
                ((short[]) outs)[i] = Float.floatToFloat16(result);
            } else {
                ((float[]) outs)[i] = result;
            }
        }
    }

    private static float float16(MemorySegment segment, long offset, int index) {
        return Float.float16ToFloat(asNative(segment).get(JAVA_SHORT_UNALIGNED, offset + (long) index * Short.BYTES));
    }

    private static ValueLayout layout(DataType type) {
        return switch (type.byteSize()) {
            case 1 -> JAVA_BYTE;
            case 2 -> JAVA_SHORT_UNALIGNED;
            case 4 -> FLOATING_POINT ? JAVA_FLOAT_UNALIGNED : JAVA_INT_UNALIGNED;
            default -> FLOATING_POINT ? JAVA_DOUBLE_UNALIGNED : JAVA_LONG_UNALIGNED;
        };
    }
}
