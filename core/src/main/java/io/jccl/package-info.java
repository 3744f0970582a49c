/** The public API. Start at {@link io.jccl.Communicator}. Of the internal packages, it uses only {@code api}. */
@NullMarked
package io.jccl;

import org.jspecify.annotations.NullMarked;
