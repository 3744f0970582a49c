package io.jccl.internal.ib;

import static io.jccl.internal.ib.LinkMemory.BULK_SLOTS;
import static io.jccl.internal.ib.LinkMemory.EAGER_BYTES;
import static io.jccl.internal.ib.LinkMemory.WINDOW;

import io.jccl.spi.Link;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a link. A slot can be claimed only while the peer has room for it, so a published slot needs
 * nothing more from the peer than to be connected. Its link owns it.
 */
final class IbSender {
    /** A shorter stripe gains less from another rail than its own write and notice cost. */
    private static final int SHORTEST_STRIPE_BYTES = 32 * 1024;

    private static final int STRIPE_ALIGNMENT = 128;
    private static final int ALL_RAILS = -1;

    private static final class Slot {
        long signature;
        int contributions;
        int bytes;
        int bulkSlot;
        long sourceAddress;
        /** Reaches nothing, unless the payload lies in a user's buffer. */
        final BufferKeys source;

        Slot(List<IbPort> ports) {
            source = new BufferKeys(ports);
        }
    }

    private static final class Offer {
        long slot = -1;
        long signature;
        int bytes;
        long address;
        int rails;
        final int[] keys = new int[RailPairing.MOST_RAILS];
    }

    private final LinkMemory memory;
    private final IbReceiver inbox;
    private final IbCounters traffic;
    private final IbMessage message;
    private final Slot[] window = new Slot[WINDOW];
    private final Offer[] offers = new Offer[WINDOW];
    /** How many slots the peer must have released for each bulk slot to be free. */
    private final long[] bulkFreeAt = new long[BULK_SLOTS];

    private int nextBulkSlot;
    private int nextStrand;
    private long published;
    private long posted;
    private long releasedByPeer;
    private boolean lent;

    /** Takes each rail's port. */
    IbSender(LinkMemory memory, List<IbPort> ports, IbReceiver inbox, IbCounters traffic) {
        this.memory = memory;
        this.inbox = inbox;
        this.traffic = traffic;
        message = new IbMessage(memory.segment());
        Arrays.setAll(window, _ -> new Slot(ports));
        Arrays.setAll(offers, _ -> new Offer());
    }

    long claim(int bytes) {
        if (published - releasedByPeer == WINDOW) {
            return Link.NOT_READY;
        }
        if (bytes <= EAGER_BYTES) {
            return memory.eagerCell(published) + IbMessage.HEADER_BYTES;
        }
        return releasedByPeer < bulkFreeAt[nextBulkSlot] ? Link.NOT_READY : memory.bulkOut(nextBulkSlot);
    }

    /** Takes the buffer and the address of the payload, unless that lies in the claimed slot. */
    void publish(long signature, int contributions, int bytes, @Nullable Registration buffer, long address) {
        Slot slot = window[LinkMemory.inWindow(published++)];
        slot.signature = signature;
        slot.contributions = contributions;
        slot.bytes = bytes;
        if (bytes > EAGER_BYTES) {
            boolean fromBuffer = slot.source.point(buffer);
            lent |= fromBuffer;
            slot.sourceAddress = fromBuffer ? address : memory.address(memory.bulkOut(nextBulkSlot));
            slot.bulkSlot = nextBulkSlot;
            bulkFreeAt[nextBulkSlot] = published;
            nextBulkSlot = (nextBulkSlot + 1) % BULK_SLOTS;
        }
    }

    /** Takes any message from the lead strand. Those come in order, which is what bounds the receives they need. */
    void takeCredit(IbMessage from) {
        releasedByPeer = from.released(releasedByPeer);
    }

    void takeOffer(IbMessage from) {
        long slot = from.slot(posted);
        Offer offer = offers[LinkMemory.inWindow(slot)];
        offer.slot = slot;
        offer.signature = from.signature();
        offer.bytes = from.bytes();
        offer.address = from.address();
        offer.rails = from.rails();
        for (int rail = 0; rail < offer.keys.length; rail++) {
            offer.keys[rail] = from.key(rail);
        }
    }

    /** Hands published slots to the adapters, as far as their queues take them. */
    void post(IbConnection connection) {
        while (posted < published) {
            Slot slot = window[LinkMemory.inWindow(posted)];
            if (!(slot.bytes <= EAGER_BYTES ? tryPostEager(slot, connection.lead()) : tryPostBulk(slot, connection))) {
                return;
            }
            posted++;
        }
        if (lent) {
            lent = false;
            for (int i = 0; i < connection.width(); i++) {
                lent |= connection.strand(i).hasLoans();
            }
        }
    }

    /** Returns whether all slots are posted, and no adapter still reads a user's buffer. */
    boolean isSettled() {
        return posted == published && !lent;
    }

    boolean hasLoans() {
        return lent;
    }

    /** Returns whether the peer is known to have all that was posted. */
    boolean isAcknowledged() {
        return releasedByPeer == posted;
    }

    private boolean tryPostEager(Slot slot, QpEndpoint lead) {
        if (!lead.pair().hasRoom()) {
            return false;
        }
        long cell = memory.eagerCell(posted);
        describe(slot, IbMessage.EAGER, lead, cell);
        lead.send(cell, IbMessage.HEADER_BYTES + slot.bytes);
        traffic.sent(lead.port(), slot.bytes);
        return true;
    }

    private boolean tryPostBulk(Slot slot, IbConnection connection) {
        int rails = slot.source.rails() == 0 ? ALL_RAILS : slot.source.rails();
        Offer offer = offerFor(slot, rails);
        rails &= offer == null ? ALL_RAILS : offer.rails;
        int usable = 0;
        for (int i = 0; i < connection.width(); i++) {
            usable += canCarry(connection.strand(i), rails) ? 1 : 0;
        }
        if (usable == 0) {
            return false;
        }
        int stripes = Math.clamp(slot.bytes / SHORTEST_STRIPE_BYTES, 1, usable);
        int stride = (Math.ceilDiv(slot.bytes, stripes) + STRIPE_ALIGNMENT - 1) & -STRIPE_ALIGNMENT;
        for (int at = 0; at < slot.bytes; nextStrand = (nextStrand + 1) % connection.width()) {
            QpEndpoint strand = connection.strand(nextStrand);
            if (canCarry(strand, rails)) {
                write(slot, offer, strand, at, Math.min(stride, slot.bytes - at));
                long cell = strand.nextNote();
                describe(slot, offer == null ? IbMessage.WRITTEN : IbMessage.PLACED, strand, cell);
                message.setStripes(stripes, slot.bulkSlot);
                strand.send(cell, IbMessage.HEADER_BYTES);
                at += stride;
            }
        }
        return true;
    }

    /** An offer from another call is not taken, so ranks that disagree never write to each other's buffers. */
    private @Nullable Offer offerFor(Slot slot, int rails) {
        Offer offer = offers[LinkMemory.inWindow(posted)];
        boolean fits = offer.slot == posted && offer.signature == slot.signature && offer.bytes == slot.bytes;
        return fits && (offer.rails & rails) != 0 ? offer : null;
    }

    private void write(Slot slot, @Nullable Offer offer, QpEndpoint strand, int at, int bytes) {
        boolean fromBuffer = slot.source.rails() != 0;
        int localKey = fromBuffer ? slot.source.region(strand.railIndex()).localKey() : strand.localKey();
        long target = offer == null ? strand.peerMemory() + memory.bulkIn(slot.bulkSlot) : offer.address;
        int remoteKey = offer == null ? strand.peerKey() : offer.keys[strand.railIndex()];
        strand.pair().write(slot.sourceAddress + at, bytes, localKey, target + at, remoteKey);
        traffic.sent(strand.port(), bytes);
        if (fromBuffer) {
            strand.markLoan();
            traffic.sentFromBuffer(bytes);
        }
    }

    private void describe(Slot slot, byte kind, QpEndpoint strand, long cell) {
        message.at(cell)
                .begin(kind, strand.isLead() ? inbox.credit() : 0)
                .setSlot(posted, slot.signature, slot.contributions, slot.bytes);
    }

    private static boolean canCarry(QpEndpoint strand, int rails) {
        return (rails >> strand.railIndex() & 1) == 1 && strand.pair().hasRoom();
    }
}
