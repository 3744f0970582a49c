/** Shows a host's topology as text, JSON and SVG. It uses core's topology and the lab's SVG writer. */
@NullMarked
package io.jccl.internal.cli.topology;

import org.jspecify.annotations.NullMarked;
