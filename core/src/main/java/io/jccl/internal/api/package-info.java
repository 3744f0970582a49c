/** The types behind {@code io.jccl}, with which this package is one layer. They may change in any release. */
@NullMarked
package io.jccl.internal.api;

import org.jspecify.annotations.NullMarked;
