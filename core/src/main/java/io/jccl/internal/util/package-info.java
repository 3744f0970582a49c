/** Helpers for every module: logging, units, users' files, encoding and deadlines. They use only the public API. */
@NullMarked
package io.jccl.internal.util;

import org.jspecify.annotations.NullMarked;
