/** Inputs whose result is the same in any order of reduction, and the check of that result. It uses spec. */
@NullMarked
package io.jccl.internal.bench.check;

import org.jspecify.annotations.NullMarked;
