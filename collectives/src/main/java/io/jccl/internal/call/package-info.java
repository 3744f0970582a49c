/**
 * A call whose arguments have been checked: what ranks must agree on, and where its buffers are. Nothing here
 * communicates.
 */
@NullMarked
package io.jccl.internal.call;

import org.jspecify.annotations.NullMarked;
