package io.jccl.internal.api;

import io.jccl.Operations;

/**
 * What every {@link Operations} offers to a framework that has more element types than JCCL, and sends them as bytes.
 */
public interface TypedOperations extends Operations {
    /** Returns the same calls, labelled with the framework's name for the element type, on which ranks must agree. */
    Operations typed(String elementType);
}
