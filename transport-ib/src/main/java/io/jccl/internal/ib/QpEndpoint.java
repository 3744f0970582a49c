package io.jccl.internal.ib;

import io.jccl.internal.ib.RailPairing.Rail;
import io.jccl.internal.ib.verbs.QueuePair;

/** One of a link's queue pairs, with the keys and cells that it uses. Whoever owns the connection owns it. */
final class QpEndpoint {
    private final int index;
    /** Its rail's place among the link's rails. */
    final int railIndex;

    final Rail rail;
    final IbPort port;
    final QueuePair pair;
    private final LinkMemory memory;
    /** The key of the link's memory. */
    final int localKey;
    /** The address of the peer's memory for this link. */
    final long peerMemory;

    final int peerKey;
    /** The number of the latest request that reads a user's buffer. */
    private long lastUserRead;
    /** The number of the latest fence, or -1. */
    private long lastFence = -1;

    QpEndpoint(
            int index,
            int railIndex,
            Rail rail,
            IbPort port,
            QueuePair pair,
            LinkMemory memory,
            int localKey,
            long peerMemory,
            int peerKey) {
        this.index = index;
        this.railIndex = railIndex;
        this.rail = rail;
        this.port = port;
        this.pair = pair;
        this.memory = memory;
        this.localKey = localKey;
        this.peerMemory = peerMemory;
        this.peerKey = peerKey;
    }

    boolean isPrimary() {
        return index == 0;
    }

    /** Returns where the message of a receive lies. */
    long received(int cell) {
        return memory.receiveCell(index, cell);
    }

    void postReceive(int cell) {
        pair.receive(cell, memory.address(received(cell)), LinkMemory.receiveBytes(index), localKey);
    }

    /** Returns the cell for the next control message. It is not reused until that send has completed. */
    long nextControlCell() {
        return memory.controlCell(index, (int) (pair.posted() % LinkMemory.SEND_DEPTH));
    }

    void send(long message, int bytes) {
        pair.send(memory.address(message), bytes, localKey);
    }

    /** Records that the latest request reads a user's buffer. */
    void markUserRead() {
        lastUserRead = pair.posted();
    }

    boolean isReadingUserBuffer() {
        return pair.completed() < lastUserRead;
    }

    /**
     * Returns whether all that was posted has reached the peer. To find out, it posts one RDMA read as a fence. It
     * drops any message that arrives, so it is only for a link that is not yet in use, or no longer.
     */
    boolean tryFence() {
        if (lastFence != pair.posted() && pair.hasRoom()) {
            pair.read(memory.address(LinkMemory.FENCE), Long.BYTES, localKey, peerMemory + LinkMemory.FENCE, peerKey);
            lastFence = pair.posted();
        }
        return pair.poll() == QueuePair.NOTHING && lastFence == pair.posted() && pair.completed() == lastFence;
    }
}
