/** What the executor, the lab and the tools share: layouts, tiles, tunings and traces. It may use {@code util}. */
@NullMarked
package io.jccl.internal.model;

import org.jspecify.annotations.NullMarked;
