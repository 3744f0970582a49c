/**
 * The control plane, through which ranks find each other, learn why a call cannot finish, and agree on who goes on. No
 * tensor data passes here. It may use its subpackages and core.
 */
@NullMarked
package io.jccl.internal.control;

import org.jspecify.annotations.NullMarked;
