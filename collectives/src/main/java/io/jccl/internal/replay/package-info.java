/**
 * Prepared calls: a short collective on host memory is checked and compiled once, and then replayed as a flat program.
 * It may use the packages up to {@code path}.
 */
@NullMarked
package io.jccl.internal.replay;

import org.jspecify.annotations.NullMarked;
