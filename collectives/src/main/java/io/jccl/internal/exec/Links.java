package io.jccl.internal.exec;

import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

/** A rank's links, each made when a schedule first names it. */
final class Links {
    private final IntFunction<Transport> transportTo;
    private final Counters counters;
    private final Map<Integer, Link> made = new HashMap<>();

    Links(IntFunction<Transport> transportTo, Counters counters) {
        this.counters = counters;
        this.transportTo = transportTo;
    }

    LinkOperand operand(int peer, int channel) {
        Link link = made.computeIfAbsent(
                peer * Transport.CHANNELS + channel,
                _ -> transportTo.apply(peer).link(peer, channel));
        return new LinkOperand(link, peer, counters.on(peer, channel));
    }

    /** Fails if a link has lost what an earlier call sent. Its receiver may have no way to notice. */
    void checkDelivery() {
        made.forEach((id, link) -> {
            try {
                link.checkDelivery();
            } catch (UncheckedIOException e) {
                throw new LinkException(id / Transport.CHANNELS, e);
            }
        });
    }
}
