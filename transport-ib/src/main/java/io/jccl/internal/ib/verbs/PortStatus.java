package io.jccl.internal.ib.verbs;

import org.jspecify.annotations.Nullable;

/**
 * What an adapter says of one of its ports.
 *
 * @param number from 1
 * @param layer null for any other, such as that of Amazon's EFA or Cisco's usNIC
 * @param needsGlobalRoute whether even InfiniBand packets need a GID, as on a virtual function
 */
public record PortStatus(
        int number,
        boolean active,
        @Nullable LinkLayer layer,
        int lid,
        boolean needsGlobalRoute,
        int mtuBytes,
        long maxMessageBytes,
        int megabitsPerSecond,
        int gidTableLength) {}
