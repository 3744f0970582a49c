package io.jccl.internal.ib;

import static io.jccl.internal.ib.LinkMemory.EAGER_BYTES;

import io.jccl.internal.ib.verbs.Fault;
import io.jccl.internal.ib.verbs.QueuePair;
import io.jccl.internal.transport.ZeroCopyLink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A link over one or more queue pairs. The thread that runs the rank's calls owns it, and does all posting and polling.
 * Another thread connects it; until then, published slots wait in its memory.
 */
final class IbLink implements ZeroCopyLink {
    /** Small messages need only the lead strand. The others, and the link's health, get a look at this interval. */
    private static final int POLLS_PER_SWEEP = 64;

    private final CompletableFuture<IbConnection> connecting = new CompletableFuture<>();
    private final LinkMemory memory;
    private final IbRegistry buffers;
    private final BufferKeys reach;
    private final IbMessage message;
    private final IbReceiver inbox;
    private final IbSender outbox;
    private @Nullable IbConnection connection;
    private @Nullable Fault fault;
    private int polls;
    private boolean closed;

    IbLink(IbContext site, int peer, Arena arena, IbRegistry buffers, IbCounters traffic) {
        this.buffers = buffers;
        List<IbPort> ports = site.railsTo(peer).stream().map(site::portOf).toList();
        memory = LinkMemory.allocate(arena, site.slotBytes(), site.strandsTo(peer));
        reach = new BufferKeys(ports);
        message = new IbMessage(memory.segment());
        inbox = new IbReceiver(memory, traffic);
        outbox = new IbSender(memory, ports, inbox, traffic);
    }

    /** Returns what the connecting thread completes. */
    CompletableFuture<IbConnection> connecting() {
        return connecting;
    }

    LinkMemory memory() {
        return memory;
    }

    @Override
    public long claim(int bytes) {
        // Before a bulk slot it polls in any case, as an offer may have come.
        if (bytes > EAGER_BYTES || outbox.claim(bytes) == NOT_READY) {
            poll(bytes > EAGER_BYTES);
        }
        return unlessBroken(outbox.claim(bytes));
    }

    @Override
    public MemorySegment sendMemory() {
        return memory.segment();
    }

    @Override
    public void publish(long signature, int contributions, int bytes) {
        outbox.publish(signature, contributions, bytes, null, 0);
        post();
    }

    @Override
    public boolean canSendFrom(long address, long bytes) {
        return reach.point(buffers.source(address, bytes));
    }

    @Override
    public void publishFrom(long address, long signature, int contributions, int bytes) {
        outbox.publish(signature, contributions, bytes, buffers.holding(address, bytes), address);
        post();
    }

    @Override
    public boolean flush() {
        if (!outbox.isSettled()) {
            poll(true);
        } else if (isSweepDue()) {
            sweep();
        }
        // A peer that has had all its slots is free to leave while this rank goes on with others.
        if (fault != null && !(outbox.isSettled() && fault.mayBeOrderly())) {
            throw broken(fault.words());
        }
        return outbox.isSettled();
    }

    @Override
    public void checkDelivery() {
        if (connection != null && !connection.hasPeerClosed()) {
            sweep();
            if (fault != null && !fault.mayBeOrderly()) {
                throw broken(fault.words());
            }
        }
    }

    @Override
    public long peek(long signature, int bytes) {
        if (inbox.peek(signature, bytes) == NOT_READY) {
            poll(bytes > EAGER_BYTES);
        }
        return unlessBroken(inbox.peek(signature, bytes));
    }

    @Override
    public MemorySegment receiveMemory() {
        return memory.segment();
    }

    @Override
    public int contributions() {
        return inbox.contributions();
    }

    @Override
    public void release() {
        inbox.release(Objects.requireNonNull(connection).lead());
    }

    @Override
    public boolean canReceiveInto(long address, long bytes) {
        return reach.point(buffers.sink(address, bytes));
    }

    @Override
    public long nextSlot() {
        return inbox.released();
    }

    @Override
    public boolean postReceive(long slot, long address, long signature, int bytes) {
        if (connection == null
                || inbox.isFarAhead(slot)
                || !connection.lead().pair().hasRoom()) {
            return false;
        }
        reach.point(buffers.holding(address, bytes));
        inbox.offer(connection.lead(), slot, signature, bytes, address, reach);
        return true;
    }

    @Override
    public boolean isPlaced() {
        return inbox.isPlaced();
    }

    @Override
    public boolean outlastsPeer() {
        return connecting.isDone();
    }

    /** Closes the link if an adapter might still touch a user's buffer through it. */
    void halt() {
        if (outbox.hasLoans() || inbox.hasOpenOffers()) {
            close();
        }
    }

    /** Returns whether all that was posted has arrived, or never will. After this the link can only be closed. */
    boolean tryDrain() {
        if (connection == null || connection.hasPeerClosed() || outbox.isAcknowledged()) {
            return true;
        }
        boolean drained = true;
        for (int i = 0; i < connection.width(); i++) {
            QpEndpoint strand = connection.strand(i);
            drained &= strand.pair().fault() != null || strand.tryFence();
        }
        return drained;
    }

    /** Closes the connection if it is made. One that is still being made takes a second call, but is never used. */
    void close() {
        closed = true;
        connection = null;
        if (connecting.state() == Future.State.SUCCESS) {
            connecting.resultNow().close();
        }
    }

    private void post() {
        IbConnection connected = connected();
        if (connected != null) {
            outbox.post(connected);
        }
    }

    private void poll(boolean everyStrand) {
        IbConnection connected = connected();
        if (isSweepDue()) {
            sweep();
        } else if (connected != null) {
            progress(connected, everyStrand ? connected.width() : 1);
        }
    }

    private boolean isSweepDue() {
        return ++polls % POLLS_PER_SWEEP == 0;
    }

    /** Judges first and polls then, so that whatever came before a fault has been taken by the time it counts. */
    private void sweep() {
        IbConnection connected = connected();
        if (connected != null) {
            fault = connected.fault();
            progress(connected, connected.width());
        }
    }

    private void progress(IbConnection connected, int strands) {
        for (int i = 0; i < strands; i++) {
            QpEndpoint strand = connected.strand(i);
            for (int cell = strand.pair().poll();
                    cell != QueuePair.NOTHING;
                    cell = strand.pair().poll()) {
                dispatch(strand, cell);
            }
        }
        outbox.post(connected);
        inbox.sendCreditIfDue(connected.lead());
    }

    private void dispatch(QpEndpoint strand, int cell) {
        message.at(strand.received(cell));
        if (strand.isLead()) {
            outbox.takeCredit(message);
        }
        switch (message.kind()) {
            case IbMessage.CREDIT -> strand.postReceive(cell);
            case IbMessage.OFFER -> {
                outbox.takeOffer(message);
                strand.postReceive(cell);
            }
            default -> inbox.accept(message, strand, cell);
        }
    }

    private @Nullable IbConnection connected() {
        if (connection == null) {
            if (closed) {
                throw broken("it was closed after a call had failed");
            }
            if (connecting.isCompletedExceptionally()) {
                Throwable cause = connecting.exceptionNow();
                throw broken(cause instanceof IOException ? String.valueOf(cause.getMessage()) : cause.toString());
            }
            if (connecting.state() == Future.State.SUCCESS) {
                connection = connecting.resultNow();
            }
        }
        return connection;
    }

    private long unlessBroken(long slot) {
        if (slot == NOT_READY && fault != null) {
            throw broken(fault.words());
        }
        return slot;
    }

    private static UncheckedIOException broken(String why) {
        return new UncheckedIOException(new IOException(why));
    }
}
