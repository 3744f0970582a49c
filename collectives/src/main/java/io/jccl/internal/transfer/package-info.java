/** Sends and receives: posting, matching by peer and tag, flow control, and the futures of asynchronous calls. */
@NullMarked
package io.jccl.internal.transfer;

import org.jspecify.annotations.NullMarked;
