package io.jccl.internal.socket;

import io.jccl.internal.net.InterfaceFilter;
import io.jccl.internal.net.Nic;
import io.jccl.internal.socket.SocketEndpoints.End;
import io.jccl.internal.util.Wire;
import io.jccl.schedule.Topology;
import io.jccl.spi.Job;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds the networks that a job may use beside that of its rendezvous, though no setting names them. Nobody has vouched
 * for such a network, so it must be private, as fast as the first, and a subnet in which every host has an address of
 * its own. {@link NetworkProbe} then shows whether it carries data.
 */
final class SharedNetworks {
    private SharedNetworks() {}

    /**
     * All ranks call it. Returns this rank's interface on each network, the rendezvous's first, or nothing on every
     * rank if there is no second one.
     *
     * @param isFree whether this rank's settings leave the choice of interfaces open
     */
    static List<Nic> of(Job job, boolean isFree) {
        if (job.topology().hosts() == 1) {
            return List.of();
        }
        List<Nic> mine = isFree ? offer(job) : List.of();
        List<List<Nic>> all = Wire.allGather(
                job::allGather,
                mine,
                (nics, out) -> Wire.writeList(nics, (nic, to) -> new End(nic, 0).write(to), out),
                in -> Wire.readList(from -> End.read(from).nic(), in));
        return common(all, job.topology(), job.rank());
    }

    /** Returns what this rank would offer if no setting named its interfaces. It needs nothing from the others. */
    static List<Nic> offer(Job job) {
        // Whoever has turned TLS off trusts one network, and perhaps no other.
        return job.usesTls() ? offer(withoutWaysOut(job.address()), job.address()) : List.of();
    }

    /**
     * Returns this host's interfaces, without further ones that are bridges or have a default route. A host's bridge
     * for containers, and a container's way out through it, have the same subnet on every host. A peer's address
     * there would belong to somebody else's container here.
     */
    private static List<Nic> withoutWaysOut(InetAddress controlAddress) {
        return Nic.ofThisHost().stream()
                .filter(nic -> nic.address().equals(controlAddress) || !(isBridge(nic) || mayHaveDefaultRoute(nic)))
                .toList();
    }

    private static boolean isBridge(Nic nic) {
        return Files.exists(Path.of("/sys/class/net", nic.name(), "bridge"));
    }

    private static boolean mayHaveDefaultRoute(Nic nic) {
        try (Stream<String> routes = Files.lines(Path.of("/proc/net/route"), StandardCharsets.ISO_8859_1)) {
            return routes.anyMatch(route -> route.startsWith(nic.name() + "\t00000000\t"));
        } catch (IOException _) {
            return true;
        }
    }

    /** Returns the interface that has the control address, and one in each further subnet that might serve. */
    static List<Nic> offer(List<Nic> host, InetAddress controlAddress) {
        List<Nic> outward = InterfaceFilter.ANY.selectOutward(host);
        List<Nic> offer = new ArrayList<>();
        outward.stream()
                .filter(nic -> nic.address().equals(controlAddress) && nic.megabits() != Nic.UNKNOWN_SPEED)
                .findFirst()
                .ifPresent(offer::add);
        for (Nic nic : outward) {
            if (!offer.isEmpty()
                    && isLike(nic, offer.getFirst())
                    && offer.stream().allMatch(each -> areApart(each, nic))) {
                offer.add(nic);
            }
        }
        return offer.stream().limit(SocketEndpoints.MAX_SOCKETS).toList();
    }

    /** Returns what {@link #of} does, given every rank's offer. */
    static List<Nic> common(List<List<Nic>> offers, Topology topology, int rank) {
        List<Nic> own = new ArrayList<>();
        for (Nic network : offers.getFirst()) {
            // The first network is the rendezvous's on every rank.
            List<Nic> members = offers.stream()
                    .flatMap(offer -> offer.stream()
                            .limit(own.isEmpty() ? 1 : offer.size())
                            .filter(network::sharesSubnetWith)
                            .limit(1))
                    .toList();
            if (members.size() == offers.size() && noTwoHostsShareAnAddress(members, topology)) {
                own.add(members.get(rank));
            } else if (own.isEmpty()) {
                break;
            }
        }
        return own.size() > 1 ? own : List.of();
    }

    /** An address on two hosts belongs to a private bridge on each. */
    private static boolean noTwoHostsShareAnAddress(List<Nic> nicOfEachRank, Topology topology) {
        Map<InetAddress, Integer> hosts = new HashMap<>();
        for (int rank = 0; rank < nicOfEachRank.size(); rank++) {
            Integer other = hosts.put(nicOfEachRank.get(rank).address(), topology.hostOf(rank));
            if (other != null && other != topology.hostOf(rank)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isLike(Nic nic, Nic first) {
        return nic.family() == first.family()
                && nic.megabits() == first.megabits()
                && !nic.isVirtual()
                && isPrivate(nic.address());
    }

    /** The kernel sends all of a subnet's traffic through one interface, unless it routes by source address. */
    private static boolean areApart(Nic one, Nic other) {
        return !one.name().equals(other.name()) && !one.sharesSubnetWith(other);
    }

    /** Java's test for private addresses does not know IPv6's fc00::/7. */
    private static boolean isPrivate(InetAddress address) {
        return address instanceof Inet6Address
                ? (address.getAddress()[0] & 0xFE) == 0xFC
                : address.isSiteLocalAddress();
    }
}
