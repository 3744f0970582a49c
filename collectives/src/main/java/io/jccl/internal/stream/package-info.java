/** Puts calls in the program's CUDA streams. */
@NullMarked
package io.jccl.internal.stream;

import org.jspecify.annotations.NullMarked;
