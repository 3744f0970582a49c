/** What a benchmark measures: collectives, sizes and loops, in the terms of nccl-tests. Nothing here keeps time. */
@NullMarked
package io.jccl.internal.bench.spec;

import org.jspecify.annotations.NullMarked;
