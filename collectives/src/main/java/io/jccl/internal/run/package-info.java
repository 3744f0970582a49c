/**
 * Lowers a schedule onto links and memory, and steps through it a tile at a time. It never waits, and leaves copying
 * and reducing to a mover.
 */
@NullMarked
package io.jccl.internal.run;

import org.jspecify.annotations.NullMarked;
