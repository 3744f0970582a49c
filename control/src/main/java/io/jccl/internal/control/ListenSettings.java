package io.jccl.internal.control;

import io.jccl.internal.net.PortRange;
import java.net.InetAddress;
import java.util.Optional;

/**
 * What the settings say of where a rank listens.
 *
 * @param advertised where the others are to reach it, in place of the address that it would choose
 */
public record ListenSettings(PortRange ports, Optional<InetAddress> advertised) {}
