/**
 * The entry points of the {@code jccl} command. The packages of the command use only those before them in this order:
 * hosts, launch, doctor, lab, topology, option, command, and this one.
 */
@NullMarked
package io.jccl.internal.cli;

import org.jspecify.annotations.NullMarked;
