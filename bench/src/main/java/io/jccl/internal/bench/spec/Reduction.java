package io.jccl.internal.bench.spec;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.util.Locale;

/** The values of {@code -o}. */
public enum Reduction {
    SUM(ReduceOp.SUM),
    PROD(ReduceOp.PROD),
    MAX(ReduceOp.MAX),
    MIN(ReduceOp.MIN),
    AVG(ReduceOp.AVG),
    MULSUM(ReduceOp.SUM),
    AND(ReduceOp.AND),
    OR(ReduceOp.OR),
    XOR(ReduceOp.XOR);

    @SuppressWarnings("ImmutableEnumChecker") // The built-in operations have no state.
    private final ReduceOp op;

    Reduction(ReduceOp op) {
        this.op = op;
    }

    /** Returns what a rank multiplies its input by in {@link #MULSUM}. */
    public static int multiplierOf(int rank) {
        return 1 + rank % 2;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean appliesTo(DataType type) {
        return !type.isFloatingPoint() || (this != AND && this != OR && this != XOR);
    }

    ReduceOp opOf(int rank) {
        return this == MULSUM ? ReduceOp.preMultipliedSum(multiplierOf(rank)) : op;
    }
}
