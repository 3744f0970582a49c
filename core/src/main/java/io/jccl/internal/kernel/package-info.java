/** Reductions over host memory. Only this package may use the incubating Vector API. It may also use {@code util}. */
@NullMarked
package io.jccl.internal.kernel;

import org.jspecify.annotations.NullMarked;
