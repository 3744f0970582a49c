package io.jccl.internal.flat;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import io.jccl.internal.model.Tiling;

/** What a {@link FlatProgram} must know of a call, apart from its buffers and its signature. It can be set anew. */
public final class FlatCall {
    DataType type = DataType.INT8;
    BuiltInOp op = BuiltInOp.SUM;
    long blockBytes;
    long stride;

    /** Describes a call with even blocks, and returns the length of its longest chunk, which must fit in a slot. */
    public long set(FlatProgram program, DataType newType, BuiltInOp newOp, long newBlockBytes) {
        type = newType;
        op = newOp;
        blockBytes = newBlockBytes;
        stride = Tiling.stride(newBlockBytes, program.slices());
        return stride;
    }
}
