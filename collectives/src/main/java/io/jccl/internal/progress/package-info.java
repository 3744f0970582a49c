/** How a call waits, and how it fails. All that waits for a peer is polled by the one progress engine. */
@NullMarked
package io.jccl.internal.progress;

import org.jspecify.annotations.NullMarked;
