/** What the Python package calls, in the JVM that it hosts. */
@NullMarked
package io.jccl.internal.torch;

import org.jspecify.annotations.NullMarked;
