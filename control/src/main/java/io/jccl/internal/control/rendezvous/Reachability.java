package io.jccl.internal.control.rendezvous;

import io.jccl.SetupException;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.net.AddressFamily;
import io.jccl.internal.net.Addresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** The rendezvous server's last look at the cards, to give each rank an address that all the others can use. */
final class Reachability {
    private Reachability() {}

    /**
     * Returns the cards to hand out. A rank that listens everywhere is on the server's host, and did not know by which
     * address other hosts reach that.
     *
     * @param outside the address at which a rank from another host reached the server, if one has
     */
    static List<PeerInfo> settle(List<PeerInfo> joined, Optional<InetAddress> outside) {
        List<PeerInfo> cards = joined.stream()
                .map(card -> addressOf(card).isAnyLocalAddress()
                        ? moved(card, outside.orElse(RendezvousAddress.LOOPBACK))
                        : card)
                .toList();
        for (int rank = 0; rank < cards.size(); rank++) {
            InetAddress address = addressOf(cards.get(rank));
            if (outside.isPresent() && address.isLoopbackAddress()) {
                throw new SetupException(("The job spans hosts, but %s, which is loopback. Give that rank the same"
                                + " JCCL_RENDEZVOUS as the others, and no loopback address in JCCL_SOCKET_ADDR.")
                        .formatted(describe(cards, rank)));
            }
            if (AddressFamily.of(address) != AddressFamily.of(addressOf(cards.getFirst()))) {
                throw new SetupException(("The ranks mix IPv4 and IPv6: %s, but %s. Give JCCL_RENDEZVOUS, and"
                                + " JCCL_SOCKET_ADDR if it is set, addresses of a family that all hosts have.")
                        .formatted(describe(cards, 0), describe(cards, rank)));
            }
        }
        return cards;
    }

    private static InetAddress addressOf(PeerInfo card) {
        return card.address().getAddress();
    }

    private static PeerInfo moved(PeerInfo card, InetAddress to) {
        return new PeerInfo(card.id(), new InetSocketAddress(to, card.address().getPort()), card.host(), card.pid());
    }

    private static String describe(List<PeerInfo> cards, int rank) {
        PeerInfo card = cards.get(rank);
        return "rank " + rank + " " + card.location() + " is at " + Addresses.format(card.address());
    }
}
