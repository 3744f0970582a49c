package io.jccl.internal.ib.verbs;

import java.time.Duration;
import java.util.List;

/** An open adapter with one protection domain. Any thread may call it. Close what it has made before closing it. */
public interface Adapter extends AutoCloseable {
    String name();

    List<PortStatus> ports() throws VerbsException;

    /** Returns the entries of a port's GID table that are filled and can be read. */
    List<Gid> gids(PortStatus port) throws VerbsException;

    /** Returns whether a port's table of partition keys has a key at an index. */
    boolean hasPartition(int port, int index) throws VerbsException;

    /**
     * Pins memory, and lets the peers of this adapter's queue pairs read and write it by its remote key. A forked child
     * may lack each page that it touches, so those pages must hold nothing that a child needs.
     */
    MemoryRegion register(long address, long bytes) throws VerbsException;

    /** Registers a whole dma-buf, to be known by the given address. The caller keeps the descriptor. */
    MemoryRegion registerDmaBuf(int descriptor, long address, long bytes) throws VerbsException;

    /**
     * Returns a reliable queue pair that takes receives, but is not connected yet.
     *
     * @param timeout for how long a change of its state that times out is tried again
     */
    QueuePair createQueuePair(int port, int partitionIndex, int sendDepth, int receiveDepth, Duration timeout)
            throws VerbsException;

    /** Returns the events since the last call, and sets the fault of each queue pair that they break. */
    List<AsyncEvent> takeEvents() throws VerbsException;

    @Override
    void close();
}
