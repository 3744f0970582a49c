package io.jccl.internal.net;

import io.jccl.SetupException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * {@code JCCL_SOCKET_IFNAME}, in NCCL's syntax: prefixes of names; {@code ^} excludes, {@code =} matches exactly.
 *
 * @param families those that {@code JCCL_SOCKET_FAMILY} leaves
 */
public record InterfaceFilter(boolean excludes, boolean exact, List<String> names, Set<AddressFamily> families) {
    public static final InterfaceFilter ANY =
            new InterfaceFilter(true, false, List.of(), Set.of(AddressFamily.values()));

    private static final Comparator<Nic> BEST_FIRST = Comparator.comparing(
                    (Nic nic) -> nic.address().isLoopbackAddress())
            .thenComparing(Nic::isVirtual)
            .thenComparing(Nic::family)
            .thenComparing(Comparator.comparingInt(Nic::megabits).reversed())
            .thenComparing(Nic::name);

    public static InterfaceFilter parse(String text) {
        boolean excludes = text.startsWith("^");
        String rest = text.substring(excludes ? 1 : 0);
        boolean exact = rest.startsWith("=");
        List<String> names = List.of(rest.substring(exact ? 1 : 0).strip().split("\\s*,\\s*", -1));
        if (names.contains("")) {
            throw new IllegalArgumentException("Write interface names, as in eth0,ib or =eth1 or ^docker.");
        }
        return new InterfaceFilter(excludes, exact, names, ANY.families);
    }

    public InterfaceFilter only(AddressFamily family) {
        return new InterfaceFilter(excludes, exact, names, Set.of(family));
    }

    /** Returns this host's best address. That is loopback only if nothing else passes. */
    public InetAddress choose() {
        List<Nic> host = Nic.ofThisHost();
        return select(host).stream()
                .findFirst()
                .orElseThrow(() -> new SetupException("JCCL_SOCKET_IFNAME and JCCL_SOCKET_FAMILY leave none of this"
                        + " host's running interfaces: " + list(host) + "."))
                .address();
    }

    /** Returns this host's best address of a family, of those that another host could reach. */
    public Optional<InetAddress> choose(AddressFamily family) {
        return selectOutward(Nic.ofThisHost()).stream()
                .filter(nic -> nic.family() == family)
                .map(Nic::address)
                .findFirst();
    }

    /** Returns those that pass and that another host could reach, the best first. */
    public List<Nic> selectOutward(List<Nic> host) {
        return select(host).stream()
                .filter(nic -> !nic.address().isLoopbackAddress())
                .toList();
    }

    /** Returns the interfaces' names and families, for a message. */
    public static String list(List<Nic> host) {
        return host.stream()
                .filter(nic -> Addresses.isRoutable(nic.address()))
                .map(nic -> nic.name() + " (" + nic.family() + ")")
                .distinct()
                .collect(Collectors.joining(", "));
    }

    List<Nic> select(List<Nic> host) {
        return host.stream()
                .filter(nic -> passes(nic.name()) && families.contains(nic.family()))
                .filter(nic -> Addresses.isRoutable(nic.address()))
                .sorted(BEST_FIRST)
                .toList();
    }

    private boolean passes(String name) {
        return excludes != names.stream().anyMatch(exact ? name::equals : name::startsWith);
    }
}
