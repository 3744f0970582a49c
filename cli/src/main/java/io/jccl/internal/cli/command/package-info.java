/** One class for each subcommand of {@code jccl}. It may use all of cli but the root package. */
@NullMarked
package io.jccl.internal.cli.command;

import org.jspecify.annotations.NullMarked;
