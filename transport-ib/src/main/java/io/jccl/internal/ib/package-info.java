/**
 * Links over InfiniBand, RoCE and iWARP. {@link io.jccl.internal.ib.IbSetup} finds the ports and pairs them into rails.
 * Each link is connected on first use by a thread of its own, and then belongs to the thread that runs the calls.
 * {@code docs/internals/rdma-protocol.md} describes the protocol. The package may use core and {@code verbs}.
 */
@NullMarked
package io.jccl.internal.ib;

import org.jspecify.annotations.NullMarked;
