/**
 * Compiles a schedule into a flat program, which runs a short call on native memory with little work of its own. It may
 * use the packages up to {@code run}.
 */
@NullMarked
package io.jccl.internal.flat;

import org.jspecify.annotations.NullMarked;
