/** Collectives between the tasks of a Spark barrier stage. It uses only the public API of JCCL. */
@NullMarked
package io.jccl.spark;

import org.jspecify.annotations.NullMarked;
