/** The data paths, which are the ways to move a collective's bytes, and the two that serve host memory. */
@NullMarked
package io.jccl.internal.path;

import org.jspecify.annotations.NullMarked;
