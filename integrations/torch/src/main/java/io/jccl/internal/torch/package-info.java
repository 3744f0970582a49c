/** The Java half of the PyTorch backend, which the Python package calls. It may use core and collectives. */
@NullMarked
package io.jccl.internal.torch;

import org.jspecify.annotations.NullMarked;
