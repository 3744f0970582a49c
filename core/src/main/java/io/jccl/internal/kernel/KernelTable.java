package io.jccl.internal.kernel;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One {@link Reducer}'s kernels of one kind, made on first use and then found without allocating. */
final class KernelTable {
    /** Flag: the left operand is a narrow float's float32 accumulator. */
    static final int WIDE_LEFT = 1;

    /** Flag: the output is a narrow float's float32 accumulator. */
    static final int WIDE_OUT = 2;

    /** Flag: the result is divided, to end an average. */
    static final int DIVIDES = 4;

    /** Flag: the input is only a few vectors long. */
    static final int SHORT_INPUT = 8;

    private static final int FLAG_SETS = 16;
    private static final int OPS = BuiltInOp.values().length;

    private final @Nullable Kernel[] kernels = new Kernel[DataType.values().length * OPS * FLAG_SETS];
    private final Function<KernelSpec, Kernel> factory;

    KernelTable(Function<KernelSpec, Kernel> factory) {
        this.factory = factory;
    }

    Kernel get(DataType type, BuiltInOp op, int flags) {
        int index = (type.ordinal() * OPS + op.ordinal()) * FLAG_SETS + flags;
        Kernel kernel = kernels[index];
        if (kernel == null) {
            kernel = make(type, op, flags);
            kernels[index] = kernel;
        }
        return kernel;
    }

    private Kernel make(DataType type, BuiltInOp op, int flags) {
        DataType leftType = (flags & WIDE_LEFT) == 0 ? type : DataType.FLOAT32;
        DataType outType = (flags & WIDE_OUT) == 0 ? type : DataType.FLOAT32;
        return factory.apply(
                new KernelSpec(type, op, leftType, outType, (flags & DIVIDES) != 0, (flags & SHORT_INPUT) != 0));
    }
}
