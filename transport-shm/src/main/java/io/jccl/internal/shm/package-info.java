/** Links and a heap in one file that the ranks of a host map. It may use core, and calls C only for mremap. */
@NullMarked
package io.jccl.internal.shm;

import org.jspecify.annotations.NullMarked;
