/**
 * The discrete-event simulator, whose entry is {@link io.jccl.internal.lab.sim.Simulation}. It uses only core. Times
 * are in microseconds, and rates in GB/s of 10^9 bytes. docs/guides/lab.md describes the model.
 */
@NullMarked
package io.jccl.internal.lab.sim;

import org.jspecify.annotations.NullMarked;
