/**
 * The narrow interface to GPUs, which the CUDA module implements. Everything that plans, stages and orders GPU work
 * lies above it, and is tested without a GPU. It may use {@code transport}.
 */
@NullMarked
package io.jccl.internal.device;

import org.jspecify.annotations.NullMarked;
