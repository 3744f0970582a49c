/**
 * The vote by which the survivors of a failure agree on who goes on. It may use only {@code control.message}: it does
 * no I/O and reads no clock, so tests can drive it through any order of events.
 */
@NullMarked
package io.jccl.internal.control.membership;

import org.jspecify.annotations.NullMarked;
