/** The benchmarks themselves, which may use every package below this one. They use no module but core. */
@NullMarked
package io.jccl.internal.bench;

import org.jspecify.annotations.NullMarked;
