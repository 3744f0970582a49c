package io.jccl.internal.algorithm;

import io.jccl.schedule.LinkCost;

/**
 * The costs of a job's slowest links, on which all its ranks have agreed.
 *
 * @param sharedMemory whether all ranks that share a host talk through shared memory
 */
public record LinkCosts(LinkCost withinHost, LinkCost betweenHosts, boolean sharedMemory) {
    /** Returns the costs of transports that state none of their own. */
    public static LinkCosts defaults(boolean sharedMemory) {
        return new LinkCosts(sharedMemory ? LinkCost.SHARED_MEMORY : LinkCost.LOOPBACK, LinkCost.NETWORK, sharedMemory);
    }
}
