package io.jccl.internal.kernel;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Template of the vector kernels for integers, float32 and float64. They take whole vectors only. */
@SuppressWarnings("unchecked") // Each copy has one element type, which Object stands for.
final class VectorKernel extends Kernel {
    private static final KernelSpec SPEC = Kernels.specOf(MethodHandles.lookup());
    private static final VectorSpecies<Object> SPECIES = (VectorSpecies<Object>) Vectors.species(SPEC.type());
    private static final VectorOperators.Binary OPERATOR = Vectors.operator(SPEC);
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final boolean FLOATING_POINT = SPEC.type().isFloatingPoint();
    private static final boolean WEIGHTED = SPEC.op() == BuiltInOp.AVG;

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
        double leftFactor = weights.leftFactor();
        double rightFactor = weights.rightFactor();
        double divisor = weights.divisor();
        for (int i = 0; i < bytes; i += Vectors.BYTES) {
            Vector<Object> a = SPECIES.fromMemorySegment(asNative(left), leftOffset + i, ORDER);
            Vector<Object> b = SPECIES.fromMemorySegment(asNative(right), rightOffset + i, ORDER);
            if (WEIGHTED) {
                a = a.mul(broadcast(leftFactor));
                b = b.mul(broadcast(rightFactor));
            }
            Vector<Object> result = a.lanewise(OPERATOR, b);
            if (SPEC.divides()) {
                result = result.div(broadcast(divisor));
            }
            if (FLOATING_POINT) {
                result = result.blend(broadcast(Double.NaN), result.compare(VectorOperators.NE, result));
            }
            result.intoMemorySegment(asNative(out), outOffset + i, ORDER);
        }
    }

    private static Vector<Object> broadcast(double value) {
        Vector<?> vector = SPEC.type() == DataType.FLOAT32
                ? FloatVector.broadcast(FloatVector.SPECIES_PREFERRED, (float) value)
                : DoubleVector.broadcast(DoubleVector.SPECIES_PREFERRED, value);
        return (Vector<Object>) vector;
    }
}
