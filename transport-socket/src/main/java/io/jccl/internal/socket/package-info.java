/**
 * Links over TCP. Netty accepts, connects and authenticates them, in core's {@code net}. The thread that runs the calls
 * then drives each socket itself, because a hop to an event loop would cost as much as a loopback round trip. It may
 * use only core.
 */
@NullMarked
package io.jccl.internal.socket;

import org.jspecify.annotations.NullMarked;
