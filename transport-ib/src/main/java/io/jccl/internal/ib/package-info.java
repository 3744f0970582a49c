/**
 * Links over InfiniBand, RoCE and iWARP. {@link io.jccl.internal.ib.IbSetup} finds the ports and pairs them into
 * rails. Each link is connected on first use by a thread of its own, and then belongs to the thread that runs the
 * calls. {@link io.jccl.internal.ib.IbMessage} describes the protocol.
 */
@NullMarked
package io.jccl.internal.ib;

import org.jspecify.annotations.NullMarked;
