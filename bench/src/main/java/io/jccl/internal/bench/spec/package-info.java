/** What a benchmark measures, in the terms of nccl-tests. It uses no other package of the benchmarks. */
@NullMarked
package io.jccl.internal.bench.spec;

import org.jspecify.annotations.NullMarked;
