package io.jccl.internal.transport;

import io.jccl.spi.Link;

/**
 * A link whose adapter can take a slot's payload straight from a {@linkplain MemoryRegistry registered} buffer, and put
 * it straight into one. Addresses are of native or GPU memory. Slots keep their order and their credits either way, so
 * each end decides for itself.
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
     * Lets the peer write a slot's payload to an address, at any time until that slot is peeked. If the offer comes too
     * late, the payload arrives in the slot. Offers must be made in the order of their slots.
     *
     * @return false if it is too early for this offer
     */
    boolean postReceive(long slot, long address, long signature, int bytes);

    /** Returns whether the peeked slot's payload lies where it was offered a place, and not in the slot. */
    boolean isPlaced();
}
