package io.jccl.internal.api;

import io.jccl.ReduceOp;

/** The operations that have kernels. The GPU's kernels know them by their order here. */
public enum BuiltInOp implements ReduceOp {
    SUM,
    PROD,
    MIN,
    MAX,
    AVG,
    AND,
    OR,
    XOR;

    /** Returns whether the operation is defined on integers alone. */
    public boolean isBitwise() {
        return this == AND || this == OR || this == XOR;
    }
}
