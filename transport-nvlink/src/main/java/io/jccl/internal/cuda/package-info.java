/**
 * GPU memory: kernels, sharing between ranks, and staging to and from the host. {@code CudaDevice} is the way in. All
 * of CUDA lies behind {@code Driver} and {@code Context}, so the rest is tested without a GPU. It may use core and
 * JCuda.
 */
@NullMarked
package io.jccl.internal.cuda;

import org.jspecify.annotations.NullMarked;
