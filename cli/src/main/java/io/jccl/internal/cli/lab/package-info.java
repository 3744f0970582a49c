/** The work of verify, explain and simulate. It uses the algorithms, the lab module and the reports of bench. */
@NullMarked
package io.jccl.internal.cli.lab;

import org.jspecify.annotations.NullMarked;
