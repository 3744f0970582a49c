/** What the executor, the lab and the tools must see alike: layouts, tiles, tunings and traces. */
@NullMarked
package io.jccl.internal.model;

import org.jspecify.annotations.NullMarked;
