/** The control plane's messages and their encoding. It may use only core. */
@NullMarked
package io.jccl.internal.control.message;

import org.jspecify.annotations.NullMarked;
