package io.jccl.internal.transport;

import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * A transport that reaches nobody.
 *
 * @param reason says why, for each peer
 */
public record UnavailableTransport(IntFunction<String> reason, boolean isExpected) implements Transport {
    /** Creates one whose absence gets no warning. */
    public UnavailableTransport(IntFunction<String> reason) {
        this(reason, false);
    }

    @Override
    public Optional<String> obstacle(int peer) {
        return Optional.of(reason.apply(peer));
    }

    @Override
    public int slotBytes() {
        return Integer.MAX_VALUE;
    }

    @Override
    public Link link(int peer, int channel) {
        throw new IllegalStateException("There is no link to rank " + peer + ": " + reason.apply(peer));
    }

    @Override
    public void close() {}
}
