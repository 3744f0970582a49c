/** A rank's transports and links, as start-up has built them, and the counts of what has crossed them. */
@NullMarked
package io.jccl.internal.fabric;

import org.jspecify.annotations.NullMarked;
