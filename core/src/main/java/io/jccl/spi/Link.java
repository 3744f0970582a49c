package io.jccl.spi;

import io.jccl.schedule.Place;
import java.lang.foreign.MemorySegment;

/**
 * Two queues of slots, one to a peer and one from it. Each must take at least {@link Place.Link#SLOTS} slots without
 * the receiver's help. No method may wait, and a warm link should not allocate. One thread at a time calls a link,
 * except for {@link #checkDelivery}, but two threads may call two different links at once.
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

    /** Makes progress on the published slots. Returns true when all of them will arrive with no further call. */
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

    /** Frees the peeked slot, so that the sender may use it again. */
    void release();

    /**
     * Throws if flushed slots turn out to be lost. A stalled rank calls this on all its links, including idle ones and
     * one that another thread is using.
     */
    default void checkDelivery() {}

    /** Returns whether slots can still arrive after the peer has exited. If so, the link must break after the last. */
    boolean outlastsPeer();
}
