package io.jccl.internal.control;

import io.jccl.internal.net.PortRange;
import java.net.InetAddress;
import java.util.Optional;

/**
 * The settings that decide where a rank listens.
 *
 * @param advertised the address that the other ranks must dial, in place of the one that this rank would choose
 */
public record ListenSettings(PortRange ports, Optional<InetAddress> advertised) {}
