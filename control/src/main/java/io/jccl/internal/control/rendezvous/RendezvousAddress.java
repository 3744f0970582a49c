package io.jccl.internal.control.rendezvous;

import io.jccl.SetupException;
import io.jccl.internal.net.AddressFamily;
import io.jccl.internal.net.Addresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The addresses of a rendezvous's host name, as this host resolves it at the moment.
 *
 * @param candidates where to look for the server, in order; none if the name is unknown
 * @param loopbackOnlyHere whether the name leads to loopback here, although other hosts may reach this one by it
 */
record RendezvousAddress(List<InetAddress> candidates, boolean loopbackOnlyHere) {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    static final InetAddress EVERYWHERE = InetAddress.ofLiteral("0.0.0.0");

    /** Every rank puts IPv4 first, whatever its resolver or JVM prefers, so that all end up with one family. */
    static RendezvousAddress lookUp(InetSocketAddress rendezvous) {
        String host = rendezvous.getHostString();
        List<InetAddress> found;
        try {
            found = List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException unknown) {
            boolean isThisHost = firstLabel(host).equals(firstLabel(LocalHost.name()));
            return new RendezvousAddress(isThisHost ? List.of(LOOPBACK) : List.of(), isThisHost);
        }
        if (found.getFirst().isAnyLocalAddress()) {
            return new RendezvousAddress(List.of(LOOPBACK), true);
        }
        boolean loopback = found.stream().anyMatch(InetAddress::isLoopbackAddress);
        Stream<InetAddress> sorted = found.stream().sorted(Comparator.comparing(AddressFamily::of));
        // A JVM without IPv6 can still join a job at ::1.
        boolean onlyIpv6 = found.stream().allMatch(address -> AddressFamily.of(address) == AddressFamily.IPV6);
        List<InetAddress> usable = Stream.concat(sorted, loopback && onlyIpv6 ? Stream.of(LOOPBACK) : Stream.empty())
                .filter(address -> AddressFamily.of(address).isUsable())
                .toList();
        if (usable.isEmpty()) {
            throw new SetupException("The rendezvous at " + Addresses.format(rendezvous) + " needs IPv6, which this JVM"
                    + " on " + LocalHost.name() + " lacks. Run it without java.net.preferIPv4Stack on a host with IPv6,"
                    + " or give the job an IPv4 rendezvous.");
        }
        return new RendezvousAddress(usable, loopback && !meansLoopback(host));
    }

    /** Returns where the server listens. Other than on loopback that is one address, which sets the job's family. */
    List<InetAddress> toServe() {
        if (loopbackOnlyHere) {
            return List.of(EVERYWHERE);
        }
        List<InetAddress> own = candidates.stream().filter(Addresses::isOwn).toList();
        if (own.isEmpty()) {
            // This is not one of the host's addresses, so listening on it will give the error.
            return candidates.subList(0, 1);
        }
        return AddressFamily.of(own.getFirst()) == AddressFamily.IPV6
                        && own.getFirst().isLoopbackAddress()
                ? own
                : own.subList(0, 1);
    }

    /** Returns where a rank listens that has reached the server from a local address. */
    InetAddress toListenOn(InetAddress local) {
        if (!local.isLoopbackAddress()) {
            return local;
        }
        return loopbackOnlyHere ? EVERYWHERE : LOOPBACK;
    }

    private static boolean meansLoopback(String host) {
        return host.contains(":") || host.matches("[0-9.]+") || firstLabel(host).matches("(ip6-)?localhost[46]?");
    }

    private static String firstLabel(String name) {
        return name.toLowerCase(Locale.ROOT).split("\\.", 2)[0];
    }
}
