package io.jccl.spi;

import java.util.Set;

/** A kind of transport, found by {@link java.util.ServiceLoader} in JCCL's own class loader. */
public interface TransportProvider {
    /** Returns its name in {@code JCCL_TRANSPORT}, in lower-case letters and digits. */
    String name();

    /**
     * Returns its priority. Each pair of ranks uses the transport with the lowest number that connects them. Shared
     * memory has 100, RDMA 200 and TCP 300.
     */
    int order();

    /** Returns the names that it passes to {@link Job#setting}, so that JCCL does not warn of them as unknown. */
    default Set<String> settings() {
        return Set.of();
    }

    /** Returns whether its slots lie in memory that both ranks map, so that no adapter or kernel moves the data. */
    default boolean sharesMemory() {
        return false;
    }

    /**
     * Opens the transport. All ranks call this together. If it cannot be used, it returns a transport whose {@link
     * Transport#obstacle} says why.
     */
    Transport open(Job job, int maxSlotBytes);
}
