/**
 * Start-up: reads the settings, joins the job, opens the transports and agrees on everything that affects the wire. It
 * may use core, the control plane, {@code algorithm} and {@code fabric}, and asks {@code gpu.staging} only whether
 * there are GPUs.
 */
@NullMarked
package io.jccl.internal.setup;

import org.jspecify.annotations.NullMarked;
