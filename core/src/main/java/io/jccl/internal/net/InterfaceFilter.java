package io.jccl.internal.net;

import io.jccl.SetupException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Chooses among this host's interfaces by {@code JCCL_SOCKET_IFNAME}.
 *
 * @param families the address families that {@code JCCL_SOCKET_FAMILY} allows
 */
public record InterfaceFilter(NameList names, Set<AddressFamily> families) {
    public static final InterfaceFilter ANY = new InterfaceFilter(NameList.ANY, Set.of(AddressFamily.values()));

    private static final Comparator<Nic> BEST_FIRST = Comparator.comparing(
                    (Nic nic) -> nic.address().isLoopbackAddress())
            .thenComparing(Nic::isVirtual)
            .thenComparing(Nic::family)
            .thenComparing(Comparator.comparingInt(Nic::megabits).reversed())
            .thenComparing(Nic::name);

    public static InterfaceFilter parse(String text) {
        NameList names = NameList.parse(text);
        if (names.entries().contains("")) {
            throw new IllegalArgumentException("Write interface names, as in eth0,ib or =eth1 or ^docker.");
        }
        return new InterfaceFilter(names, ANY.families);
    }

    public InterfaceFilter only(AddressFamily family) {
        return new InterfaceFilter(names, Set.of(family));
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

    /** Returns the interfaces that pass the filter and that another host could reach, the best first. */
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
        return names.excludes() != names.entries().stream().anyMatch(entry -> names.matches(entry, name));
    }
}
