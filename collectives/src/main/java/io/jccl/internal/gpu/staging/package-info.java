/**
 * The data path for GPU buffers by way of pinned host memory. It reaches CUDA only through {@link
 * io.jccl.internal.device}.
 */
@NullMarked
package io.jccl.internal.gpu.staging;

import org.jspecify.annotations.NullMarked;
