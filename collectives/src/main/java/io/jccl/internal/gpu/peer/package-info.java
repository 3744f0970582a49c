/** The data path on which kernels read and write other ranks' GPU buffers, and the signals that order their streams. */
@NullMarked
package io.jccl.internal.gpu.peer;

import org.jspecify.annotations.NullMarked;
