package io.jccl.internal.exec;

import io.jccl.internal.transport.DirectLink;
import io.jccl.spi.Link;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** One end of a link, as a step's source or sink. Failures become {@link LinkException}s, which name the peer. */
final class LinkOperand extends Operand {
    private final Link link;
    private final @Nullable DirectLink direct;
    private final int peer;
    private final int channel;
    private final Counters.Traffic traffic;
    private boolean source;
    private long lent = Region.NO_ADDRESS;

    LinkOperand(Link link, int peer, int channel, Counters.Traffic traffic) {
        super(null, new Region());
        this.link = link;
        direct = link instanceof DirectLink capable ? capable : null;
        this.peer = peer;
        this.channel = channel;
        this.traffic = traffic;
    }

    Link link() {
        return link;
    }

    @Nullable
    DirectLink direct() {
        return direct;
    }

    int peer() {
        return peer;
    }

    int channel() {
        return channel;
    }

    /** Returns whether it has been used to read. No operand is used both ways. */
    boolean isSource() {
        return source;
    }

    /** Points at the next slot to read, if it has come. */
    boolean tryPeek(long signature, int bytes) {
        source = true;
        try {
            offset = link.peek(signature, bytes);
        } catch (UncheckedIOException e) {
            throw new LinkException(peer, e);
        }
        if (offset == Link.MISMATCH) {
            throw new LinkException(peer);
        }
        if (offset == Link.NOT_READY) {
            return false;
        }
        region().pointAtLink(link.receiveMemory());
        contributions = link.contributions();
        return true;
    }

    /** Points at the next slot to write, if one is free. */
    boolean tryClaim(int bytes) {
        try {
            offset = link.claim(bytes);
        } catch (UncheckedIOException e) {
            throw new LinkException(peer, e);
        }
        if (offset == Link.NOT_READY) {
            return false;
        }
        region().pointAtLink(link.sendMemory());
        return true;
    }

    void release(int payloadBytes) {
        traffic.receivedBytes += payloadBytes;
        traffic.receivedSlots++;
        link.release();
    }

    /** Says that the claimed slot of a direct link has its payload at an address. */
    void lend(long address) {
        lent = address;
    }

    void publish(long signature, int totalContributions, int bytes) {
        publish(signature, totalContributions, bytes, bytes);
    }

    /** Takes how many of the slot's bytes are the program's. */
    void publish(long signature, int totalContributions, int bytes, int payloadBytes) {
        traffic.sentBytes += payloadBytes;
        traffic.sentSlots++;
        try {
            if (direct != null && lent != Region.NO_ADDRESS) {
                direct.publishFrom(lent, signature, totalContributions, bytes);
                lent = Region.NO_ADDRESS;
            } else {
                link.publish(signature, totalContributions, bytes);
            }
        } catch (UncheckedIOException e) {
            throw new LinkException(peer, e);
        }
    }

    boolean flush() {
        try {
            return link.flush();
        } catch (UncheckedIOException e) {
            throw new LinkException(peer, e);
        }
    }
}
