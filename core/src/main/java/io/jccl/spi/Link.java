package io.jccl.spi;

import io.jccl.schedule.Place;
import java.lang.foreign.MemorySegment;

/**
 * Two queues of slots, one to a peer and one from it. Each takes at least {@link Place.Link#SLOTS} slots without the
 * receiver's help. No method waits or, once warm, allocates. One thread at a time calls them, except for
 * {@link #checkDelivery}. Two links may be called at once.
 *
 * <p>A method that finds the connection broken throws {@link java.io.UncheckedIOException}.
 */
public interface Link {
    /** There is no slot yet: try again. */
    long NOT_READY = -1;

    /** The next slot belongs to another call. */
    long MISMATCH = -2;

    /**
     * Returns where in {@link #sendMemory} to write the next slot's payload, or {@link #NOT_READY}. Asking again before
     * {@link #publish} gives the same slot.
     */
    long claim(int bytes);

    /** Returns the native memory that holds the claimed slot. */
    MemorySegment sendMemory();

    /**
     * Sends the claimed slot.
     *
     * @param contributions how many ranks' inputs the payload holds
     */
    void publish(long signature, int contributions, int bytes);

    /** Pushes published slots on. Returns true when all of them will arrive with no further call. */
    boolean flush();

    /**
     * Returns where in {@link #receiveMemory} the next slot's payload lies, or {@link #NOT_READY}, or {@link #MISMATCH}
     * if it has another signature. Asking again before {@link #release} gives the same slot.
     */
    long peek(long signature, int bytes);

    /** Returns the native memory that holds the peeked slot. */
    MemorySegment receiveMemory();

    /** Returns the contributions that the peeked slot was published with. */
    int contributions();

    /** Gives the peeked slot back. */
    void release();

    /**
     * Throws if flushed slots turn out to be lost. A rank that is stalled asks all its links, used or not, even one
     * that another thread is calling.
     */
    default void checkDelivery() {}

    /** Returns whether slots may still be on their way after the peer has gone. If so, the link breaks behind them. */
    boolean outlastsPeer();
}
