package io.jccl.internal.ib;

import static io.jccl.internal.ib.LinkMemory.WINDOW;

import io.jccl.spi.Link;
import java.util.Arrays;

/** The receiving half of a link. It reassembles slots from their messages, and returns credits. Its link owns it. */
final class IbReceiver {
    /** Credits are returned in batches this large, which still leaves the sender the slots that a link must take. */
    private static final int CREDIT_BATCH = WINDOW / 2;

    private static final class Slot {
        byte kind;
        long signature;
        int contributions;
        int bytes;
        int stripes;
        int stripesHere;
        long payload;
        int eagerCell;
    }

    private final LinkMemory memory;
    private final IbCounters counters;
    private final IbMessage control;
    private final Slot[] window = new Slot[WINDOW];
    private long released;
    private long credited;
    private boolean creditDue;
    private long clearedEnd;

    IbReceiver(LinkMemory memory, IbCounters counters) {
        this.memory = memory;
        this.counters = counters;
        control = new IbMessage(memory.segment());
        Arrays.setAll(window, _ -> new Slot());
    }

    /** Handles an eager slot, or the message after a stripe. An eager slot keeps its cell until it is released. */
    void accept(IbMessage message, QpEndpoint qp, int cell) {
        Slot slot = window[LinkMemory.inWindow(message.slot(released))];
        slot.kind = message.kind();
        slot.signature = message.signature();
        slot.contributions = message.contributions();
        slot.bytes = message.bytes();
        slot.stripesHere++;
        if (slot.kind == IbMessage.EAGER) {
            slot.stripes = 1;
            slot.payload = qp.received(cell) + IbMessage.HEADER_BYTES;
            slot.eagerCell = cell;
        } else {
            slot.stripes = message.stripes();
            slot.payload = memory.bulkIn(message.bulkSlot());
            qp.postReceive(cell);
        }
    }

    long peek(long signature, int bytes) {
        Slot slot = next();
        if (slot.stripesHere == 0 || slot.stripesHere < slot.stripes) {
            return Link.NOT_READY;
        }
        return slot.signature == signature && slot.bytes == bytes ? slot.payload : Link.MISMATCH;
    }

    int contributions() {
        return next().contributions;
    }

    boolean isPlaced() {
        return next().kind == IbMessage.PLACED;
    }

    long released() {
        return released;
    }

    void release(QpEndpoint primary) {
        Slot slot = next();
        if (slot.kind == IbMessage.EAGER) {
            primary.postReceive(slot.eagerCell);
        } else if (slot.kind == IbMessage.PLACED) {
            counters.receivedIntoBuffer(slot.bytes);
        }
        slot.stripesHere = 0;
        released++;
        creditDue |= slot.kind != IbMessage.EAGER || released - credited >= CREDIT_BATCH;
        sendCreditIfDue(primary);
    }

    /** Returns the count of released slots, for a message that is about to go out on the primary queue pair. */
    long credit() {
        credited = released;
        creditDue = false;
        return released;
    }

    void sendCreditIfDue(QpEndpoint primary) {
        if (creditDue && primary.pair.hasRoom()) {
            long cell = primary.nextControlCell();
            control.at(cell).begin(IbMessage.CREDIT, credit());
            primary.send(cell, IbMessage.HEADER_BYTES);
        }
    }

    /** Returns whether it is too early to send a clear-to-send for a slot. */
    boolean isFarAhead(long slot) {
        return slot - released >= LinkMemory.RECEIVES_AHEAD;
    }

    /** Sends a clear-to-send, unless the slot has begun to arrive. The primary queue pair must have room. */
    void postReceive(QpEndpoint primary, long slot, long signature, int bytes, long address, BufferKeys buffer) {
        if (slot >= released && window[LinkMemory.inWindow(slot)].stripesHere == 0) {
            long cell = primary.nextControlCell();
            control.at(cell).begin(IbMessage.CLEAR_TO_SEND, credit()).setSlot(slot, signature, 0, bytes);
            control.setPlace(address, buffer.rails());
            for (int rail = 0; rail < RailPairing.MOST_RAILS; rail++) {
                control.setKey(
                        rail,
                        (buffer.rails() >> rail & 1) == 0
                                ? 0
                                : buffer.region(rail).remoteKey());
            }
            primary.send(cell, IbMessage.CLEAR_TO_SEND_BYTES);
            clearedEnd = slot + 1;
        }
    }

    /** Returns whether the peer may yet write to a user's buffer. */
    boolean awaitsDirectWrites() {
        return clearedEnd > released;
    }

    private Slot next() {
        return window[LinkMemory.inWindow(released)];
    }
}
