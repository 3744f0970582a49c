/** The timed loops, and what the ranks do together around them. It uses spec, check and report. */
@NullMarked
package io.jccl.internal.bench.measure;

import org.jspecify.annotations.NullMarked;
