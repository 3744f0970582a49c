/** Reads the environment: the settings of JCCL, and the variables that launchers set. */
@NullMarked
package io.jccl.internal.config;

import org.jspecify.annotations.NullMarked;
