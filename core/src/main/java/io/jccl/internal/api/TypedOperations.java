package io.jccl.internal.api;

import io.jccl.Operations;

/**
 * What every {@link Operations} offers to a framework that has more element types than JCCL, and sends them as bytes.
 */
public interface TypedOperations extends Operations {
    /** Returns the same calls, for elements that the framework calls by a name. Ranks must agree on that name too. */
    Operations typed(String elementType);
}
