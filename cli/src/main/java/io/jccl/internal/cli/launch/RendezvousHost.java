package io.jccl.internal.cli.launch;

import io.jccl.internal.net.Addresses;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;

/**
 * Finds how the other hosts reach rank 0's. Its name in the host file may be localhost, an alias that only ssh knows,
 * or the outside of a NAT, so an address over which ssh has just connected is a better guess.
 */
final class RendezvousHost {
    private static final int CLIENT = 0;
    private static final int SERVER = 2;

    private RendezvousHost() {}

    /** What is known of one host. Its {@code SSH_CONNECTION} counts only if it is not the launcher's own host. */
    record HostInfo(String name, boolean isLocal, String sshConnection) {}

    /** Takes the hosts with rank 0's first. */
    static String choose(List<HostInfo> hosts) {
        HostInfo first = hosts.getFirst();
        if (hosts.size() == 1 || hosts.stream().allMatch(HostInfo::isLocal)) {
            return NewJob.LOOPBACK;
        }
        if (!first.isLocal()) {
            return end(first, SERVER).map(InetAddress::getHostAddress).orElse(first.name());
        }
        return hosts.stream()
                .filter(host -> !host.isLocal())
                .flatMap(host -> end(host, CLIENT).stream())
                .filter(RendezvousHost::isOwn)
                .map(InetAddress::getHostAddress)
                .findFirst()
                .orElseGet(Login::ownHostName);
    }

    private static Optional<InetAddress> end(HostInfo host, int field) {
        String[] fields = host.sshConnection().split(" ", -1);
        try {
            return fields.length <= field
                    ? Optional.empty()
                    : Optional.of(InetAddress.ofLiteral(fields[field]))
                            .filter(address -> !address.isLoopbackAddress() && Addresses.isRoutable(address));
        } catch (IllegalArgumentException noAddress) {
            return Optional.empty();
        }
    }

    /** Behind a jump host, the client that a server sees is not the launcher. */
    private static boolean isOwn(InetAddress address) {
        try {
            return NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException e) {
            return false;
        }
    }
}
