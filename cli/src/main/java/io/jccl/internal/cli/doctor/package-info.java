/** The checks of {@code jccl doctor}. They change nothing, and use core, the RDMA transport and the public API. */
@NullMarked
package io.jccl.internal.cli.doctor;

import org.jspecify.annotations.NullMarked;
