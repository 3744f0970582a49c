package io.jccl.internal.fabric;

import io.jccl.internal.control.message.WaitReport.LinkState;
import io.jccl.internal.progress.Blockers;
import io.jccl.internal.run.LinkOperand;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** A rank's links, each made when a schedule first names it. */
public final class Links {
    private final IntFunction<Transport> transportTo;
    private final Counters counters;
    private final Map<Integer, Link> made = new HashMap<>();

    public Links(IntFunction<Transport> transportTo, Counters counters) {
        this.counters = counters;
        this.transportTo = transportTo;
    }

    public LinkOperand operand(int peer, int channel) {
        Link link = made.computeIfAbsent(
                peer * Transport.CHANNELS + channel,
                _ -> transportTo.apply(peer).link(peer, channel));
        return new LinkOperand(link, peer, channel, counters.on(peer, channel));
    }

    /** Returns how each link of a stalled rank stands. */
    public List<LinkState> states(Blockers blockers) {
        return made.keySet().stream()
                .map(id -> state(id / Transport.CHANNELS, id % Transport.CHANNELS, blockers))
                .toList();
    }

    private LinkState state(int peer, int channel, Blockers blockers) {
        Counters.Traffic traffic = counters.on(peer, channel);
        return new LinkState(
                peer, channel, traffic.sentSlots, traffic.receivedSlots, blockers.isReading(peer, channel));
    }

    /** Fails if a link has lost what an earlier call sent. Its receiver may have no way to notice. */
    public void checkDelivery() {
        made.forEach((id, link) -> {
            try {
                link.checkDelivery();
            } catch (UncheckedIOException e) {
                throw new LinkException(id / Transport.CHANNELS, e);
            }
        });
    }
}
