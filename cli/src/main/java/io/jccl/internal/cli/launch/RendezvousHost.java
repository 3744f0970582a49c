package io.jccl.internal.cli.launch;

import io.jccl.internal.net.Addresses;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;

/**
 * Chooses the address at which the other hosts reach rank 0. Its name in the host file may be localhost, an ssh alias
 * or the outside of a NAT, so an address that ssh has just used is a better guess.
 */
final class RendezvousHost {
    private static final int CLIENT = 0;
    private static final int SERVER = 2;

    private RendezvousHost() {}

    /** What is known of one host. Its {@code SSH_CONNECTION} is ignored if it is the launcher's own host. */
    record HostInfo(String name, boolean isLocal, String sshConnection) {}

    /** Rank 0's host must come first in the list. */
    static String choose(List<HostInfo> hosts) {
        HostInfo first = hosts.getFirst();
        if (hosts.size() == 1 || hosts.stream().allMatch(HostInfo::isLocal)) {
            return NewJob.LOOPBACK;
        }
        if (!first.isLocal()) {
            return endpoint(first, SERVER).map(InetAddress::getHostAddress).orElse(first.name());
        }
        return hosts.stream()
                .filter(host -> !host.isLocal())
                .flatMap(host -> endpoint(host, CLIENT).stream())
                .filter(RendezvousHost::isOwn)
                .map(InetAddress::getHostAddress)
                .findFirst()
                .orElseGet(Login::ownHostName);
    }

    private static Optional<InetAddress> endpoint(HostInfo host, int field) {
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
