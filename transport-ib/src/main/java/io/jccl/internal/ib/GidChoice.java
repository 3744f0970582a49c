package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.VerbsException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Picks a RoCE port's GID by type and address. The right index differs between hosts, and between containers. */
record GidChoice(int forcedIndex, boolean roceV2, boolean ipv4, Optional<AddressRange> range) {
    static final int AUTOMATIC = -1;

    /** Picks from the entries of a GID table that could be read. */
    Gid choose(List<Gid> table) throws VerbsException {
        if (forcedIndex != AUTOMATIC) {
            return table.stream()
                    .filter(gid -> gid.index() == forcedIndex)
                    .findFirst()
                    .orElseThrow(() -> lacks("GID " + forcedIndex + ", which JCCL_IB_GID_INDEX names", table));
        }
        return table.stream()
                .filter(gid -> gid.roceV2() == roceV2 && allows(gid.address()))
                .min(Comparator.comparingInt((Gid gid) -> unfitness(gid.address()))
                        .thenComparingInt(Gid::index))
                .orElseThrow(() -> lacks("GID for RoCE v" + (roceV2 ? 2 : 1) + inRange(), table));
    }

    boolean allows(InetAddress address) {
        return range.isEmpty() || range.get().holds(address);
    }

    /** Returns the clause of an error message that names the required range, if there is one. */
    String inRange() {
        return range.map(only -> " in " + only + ", which JCCL_IB_ADDR_RANGE names")
                .orElse("");
    }

    /** Ranks addresses: routable ones before link-local ones, and then those of the wanted family. */
    int unfitness(InetAddress address) {
        return (address.isLinkLocalAddress() ? 2 : 0) + ((address instanceof Inet4Address) == ipv4 ? 0 : 1);
    }

    private static VerbsException lacks(String what, List<Gid> table) {
        String entries = table.stream()
                .map(gid -> gid.index() + " = " + gid.address().getHostAddress() + (gid.roceV2() ? " v2" : " v1"))
                .collect(Collectors.joining(", "));
        return new VerbsException("it has no " + what + " (it has " + entries + ")");
    }
}
