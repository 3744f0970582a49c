/** The types with which an algorithm describes each rank's steps. They know no transport, thread or device. */
@NullMarked
package io.jccl.schedule;

import org.jspecify.annotations.NullMarked;
