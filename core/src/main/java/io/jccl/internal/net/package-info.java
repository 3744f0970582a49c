/** Addresses, interfaces and ports, and the handshake that authenticates a connection. */
@NullMarked
package io.jccl.internal.net;

import org.jspecify.annotations.NullMarked;
