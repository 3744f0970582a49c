/** JCCL's side of the comparison with other libraries, and the JMH benchmarks. It uses core, and is not shipped. */
@NullMarked
package io.jccl.internal.perf;

import org.jspecify.annotations.NullMarked;
