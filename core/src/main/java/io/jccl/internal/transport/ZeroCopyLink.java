package io.jccl.internal.transport;

import io.jccl.spi.Link;

/**
 * A link whose adapter can read a slot's payload straight from a {@linkplain MemoryRegistry registered} buffer, and
 * write it straight into one. Addresses are of native or GPU memory. Slots keep their order and their credits whether
 * or not they are copied, so each end decides for itself.
 */
public interface ZeroCopyLink extends Link {
    /** A shorter payload always passes through the slot. */
    int MIN_BYTES = 4096;

    /** Returns whether the slots of a chunk can and should be sent from where it lies. */
    boolean canSendFrom(long address, long bytes);

    /** Publishes the claimed slot with a payload elsewhere, which must not change until {@link #flush} is true. */
    void publishFrom(long address, long signature, int contributions, int bytes);

    /** Returns whether the slots of a chunk can and should be received where it lies. */
    boolean canReceiveInto(long address, long bytes);

    /** Returns the number of the slot that {@link #peek} looks for. */
    long nextSlot();

    /**
     * Lets the peer write a slot's payload to an address, at any time until that slot is peeked. If the peer learns of
     * this too late, the payload arrives in the slot. Receives must be posted in the order of their slots.
     *
     * @return false if it is too early to post this one
     */
    boolean postReceive(long slot, long address, long signature, int bytes);

    /** Returns whether the peeked slot's payload was written to the posted address, rather than to the slot. */
    boolean isPlaced();
}
