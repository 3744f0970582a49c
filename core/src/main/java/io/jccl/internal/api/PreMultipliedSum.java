package io.jccl.internal.api;

import io.jccl.ReduceOp;

/** A sum of inputs that each rank first scales by its own factor. */
public record PreMultipliedSum(double factor) implements ReduceOp {
    @Override
    public String name() {
        return "PREMULTIPLIED_SUM";
    }
}
