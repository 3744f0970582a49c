/** One class for each subcommand of {@code jccl}. */
@NullMarked
package io.jccl.internal.cli.command;

import org.jspecify.annotations.NullMarked;
