/** The groups of options that several commands share, and the readers of their values. */
@NullMarked
package io.jccl.internal.cli.option;

import org.jspecify.annotations.NullMarked;
