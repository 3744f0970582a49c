/** Options that several commands share, and their converters. It may use all of cli but the commands and the root. */
@NullMarked
package io.jccl.internal.cli.option;

import org.jspecify.annotations.NullMarked;
