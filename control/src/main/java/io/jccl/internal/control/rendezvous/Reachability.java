package io.jccl.internal.control.rendezvous;

import io.jccl.SetupException;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.net.AddressFamily;
import io.jccl.internal.net.Addresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** Makes sure that the rendezvous hands out only addresses that all ranks can use. */
final class Reachability {
    private Reachability() {}

    /**
     * Returns the ranks with their final addresses. A rank that listens on all interfaces is on the server's host, and
     * could not know by which address other hosts reach it.
     *
     * @param outside the address at which a rank from another host reached the server, if one has
     */
    static List<PeerInfo> resolve(List<PeerInfo> joined, Optional<InetAddress> outside) {
        List<PeerInfo> peers = joined.stream()
                .map(peer -> addressOf(peer).isAnyLocalAddress()
                        ? moved(peer, outside.orElse(RendezvousAddress.LOOPBACK))
                        : peer)
                .toList();
        for (int rank = 0; rank < peers.size(); rank++) {
            InetAddress address = addressOf(peers.get(rank));
            if (outside.isPresent() && address.isLoopbackAddress()) {
                throw new SetupException(("The job spans hosts, but %s, which is loopback. Give that rank the same"
                                + " JCCL_RENDEZVOUS as the others, and no loopback address in JCCL_SOCKET_ADDR.")
                        .formatted(describe(peers, rank)));
            }
            if (AddressFamily.of(address) != AddressFamily.of(addressOf(peers.getFirst()))) {
                throw new SetupException(("The ranks mix IPv4 and IPv6: %s, but %s. Give JCCL_RENDEZVOUS, and"
                                + " JCCL_SOCKET_ADDR if it is set, addresses of a family that all hosts have.")
                        .formatted(describe(peers, 0), describe(peers, rank)));
            }
        }
        return peers;
    }

    private static InetAddress addressOf(PeerInfo peer) {
        return peer.address().getAddress();
    }

    private static PeerInfo moved(PeerInfo peer, InetAddress to) {
        return new PeerInfo(
                peer.id(),
                new InetSocketAddress(to, peer.address().getPort()),
                peer.host(),
                peer.pid(),
                peer.process());
    }

    private static String describe(List<PeerInfo> peers, int rank) {
        PeerInfo peer = peers.get(rank);
        return "rank " + rank + " " + peer.location() + " is at " + Addresses.format(peer.address());
    }
}
