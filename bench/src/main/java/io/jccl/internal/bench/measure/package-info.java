/** The timed loops, and what ranks do together around them. All benchmarks use these. */
@NullMarked
package io.jccl.internal.bench.measure;

import org.jspecify.annotations.NullMarked;
