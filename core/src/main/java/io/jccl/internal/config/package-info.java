/** Reads JCCL's settings and the launchers' variables from the environment. It may use {@code util} and {@code net}. */
@NullMarked
package io.jccl.internal.config;

import org.jspecify.annotations.NullMarked;
