package io.jccl.internal.ib;

import io.jccl.internal.net.NameList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code JCCL_IB_HCA}, in NCCL's syntax: {@code [^][=]name[:port[:rail[:plane]]],...}. The plane is not used. */
record HcaFilter(NameList list, List<Entry> entries) {
    static final HcaFilter ANY = new HcaFilter(NameList.ANY, List.of());

    private static final int UNSET = -1;
    private static final Pattern ENTRY =
            Pattern.compile("([^:^=\\s]+)(?::([0-9]{1,3})?(?::([0-9]{1,4})?(?::[0-9]{0,4})?)?)?");

    record Entry(String name, int port, int rail) {}

    static HcaFilter parse(String text) {
        NameList list = NameList.parse(text);
        return new HcaFilter(
                list, list.entries().stream().map(HcaFilter::parseEntry).toList());
    }

    /** Returns whether any port of an adapter might pass, so that it is worth opening. */
    boolean mayPass(String adapter) {
        return list.excludes()
                ? named(adapter).noneMatch(entry -> entry.port == UNSET)
                : named(adapter).findAny().isPresent();
    }

    boolean passes(String adapter, int port) {
        return list.excludes() != matching(adapter, port).findAny().isPresent();
    }

    /** Returns the rail that the user has put a port on. */
    Optional<Integer> rail(String adapter, int port) {
        return matching(adapter, port)
                .map(Entry::rail)
                .filter(rail -> rail != UNSET)
                .findFirst();
    }

    private Stream<Entry> matching(String adapter, int port) {
        return named(adapter).filter(entry -> entry.port == UNSET || entry.port == port);
    }

    private Stream<Entry> named(String adapter) {
        return entries.stream().filter(entry -> list.matches(entry.name, adapter));
    }

    private static Entry parseEntry(String text) {
        Matcher parts = ENTRY.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("Write adapters' names, as in mlx5 or =mlx5_0:1,mlx5_1:1 or ^mlx5_4.");
        }
        return new Entry(
                parts.group(1),
                parts.group(2) == null ? UNSET : Integer.parseInt(parts.group(2)),
                parts.group(3) == null ? UNSET : Integer.parseInt(parts.group(3)));
    }
}
