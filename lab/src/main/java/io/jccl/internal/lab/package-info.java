/**
 * The schedule verifier, whose entry is {@link io.jccl.internal.lab.Verifier}, and the drawing of schedules. It uses
 * only core, so it shares no code with the executor or the algorithms that it checks.
 */
@NullMarked
package io.jccl.internal.lab;

import org.jspecify.annotations.NullMarked;
