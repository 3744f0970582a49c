package io.jccl.internal.bench.spec;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.util.Locale;

/** The values of {@code -o}. */
public enum Reduction {
    SUM,
    PROD,
    MAX,
    MIN,
    AVG,
    MULSUM,
    AND,
    OR,
    XOR;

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
        return switch (this) {
            case SUM -> ReduceOp.SUM;
            case PROD -> ReduceOp.PROD;
            case MAX -> ReduceOp.MAX;
            case MIN -> ReduceOp.MIN;
            case AVG -> ReduceOp.AVG;
            case MULSUM -> ReduceOp.preMultipliedSum(multiplierOf(rank));
            case AND -> ReduceOp.AND;
            case OR -> ReduceOp.OR;
            case XOR -> ReduceOp.XOR;
        };
    }
}
