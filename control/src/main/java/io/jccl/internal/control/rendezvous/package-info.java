/**
 * The ways in which ranks first learn each other's addresses. It may use {@code control.net}, {@code control.message}
 * and core.
 */
@NullMarked
package io.jccl.internal.control.rendezvous;

import org.jspecify.annotations.NullMarked;
