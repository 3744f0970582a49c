/**
 * A rank's control connections and watches, which know peers by id and nothing of rosters or calls. It may use {@code
 * control.message}, core and Netty.
 */
@NullMarked
package io.jccl.internal.control.net;

import org.jspecify.annotations.NullMarked;
