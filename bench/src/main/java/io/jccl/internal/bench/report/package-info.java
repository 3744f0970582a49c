/** Results, and their forms as a table, JSON and a timeline. It uses spec, and never a communicator. */
@NullMarked
package io.jccl.internal.bench.report;

import org.jspecify.annotations.NullMarked;
