package io.jccl.internal.api;

import io.jccl.ReduceOp;

/** An operation that the user wrote. */
public record CustomOp(String name, Combiner combiner) implements ReduceOp {}
