/** Reads host files and lists, and places ranks on the hosts. It uses only core, and never the network or DNS. */
@NullMarked
package io.jccl.internal.cli.hosts;

import org.jspecify.annotations.NullMarked;
