/** Reads the logs and JSON files of nccl-tests and JCCL into runs. It draws nothing. */
@NullMarked
package io.jccl.internal.bench.parse;

import org.jspecify.annotations.NullMarked;
