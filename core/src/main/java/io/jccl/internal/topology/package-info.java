/**
 * How one host's GPUs and adapters are wired, and the best rings and trees through them. The model is immutable. Only
 * {@link io.jccl.internal.topology.Nvml} loads native code, and only on a machine that has NVIDIA's driver. The package
 * may use {@code util} and {@code config}.
 */
@NullMarked
package io.jccl.internal.topology;

import org.jspecify.annotations.NullMarked;
