/**
 * What JCCL's own transports implement beyond the SPI, chiefly to move data without a copy. It may use {@code
 * io.jccl.spi} and {@code topology}.
 */
@NullMarked
package io.jccl.internal.transport;

import org.jspecify.annotations.NullMarked;
