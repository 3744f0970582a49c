package io.jccl.internal.ib.verbs;

/**
 * The path from a local port to a remote one, on InfiniBand or RoCE.
 *
 * @param global whether packets are addressed by GID, and not by LID alone
 * @param timeoutExponent a packet is sent again after 4.096 µs times 2 to this power; 0 is never
 */
public record QpRoute(
        int port,
        int mtuBytes,
        int remoteLid,
        boolean global,
        int localGidIndex,
        Gid remoteGid,
        int serviceLevel,
        int trafficClass,
        int timeoutExponent,
        int retries) {}
