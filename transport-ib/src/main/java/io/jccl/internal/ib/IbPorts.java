package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Adapter;
import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.ib.verbs.PortStatus;
import io.jccl.internal.ib.verbs.Verbs;
import io.jccl.internal.ib.verbs.VerbsException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** A rank's usable ports, and why it has skipped the others. Once made it does not change. */
final class IbPorts implements AutoCloseable {
    private static final int MAC_BYTES = 6;
    private static final int GID_BYTES = 16;
    private static final Pattern NUMBER = Pattern.compile("[0-9]+");

    private final IbSettings settings;
    private final List<Adapter> adapters = new ArrayList<>();
    private final List<IbPort> usable = new ArrayList<>();
    private final List<String> skipped = new ArrayList<>();
    private List<HostAddress> addresses = List.of();
    private boolean hasAdapters;

    private IbPorts(IbSettings settings) {
        this.settings = settings;
    }

    static IbPorts open(Verbs verbs, IbSettings settings, Supplier<List<HostAddress>> hostAddresses) {
        IbPorts ports = new IbPorts(settings);
        try {
            if (settings.disabled()) {
                throw new VerbsException("JCCL_IB_DISABLE is set");
            }
            List<String> names = verbs.adapters();
            ports.hasAdapters = true;
            if (names.isEmpty()) {
                throw new VerbsException(
                        "libibverbs finds none of the kernel's adapters; it needs their driver, and /dev/infiniband");
            }
            ports.addresses = hostAddresses.get();
            names.stream().sorted(Comparator.comparing(IbPorts::sortKey)).forEach(name -> ports.open(verbs, name));
        } catch (VerbsException e) {
            ports.skipped.add(String.valueOf(e.getMessage()));
        }
        return ports;
    }

    List<IbPort> usable() {
        return usable;
    }

    /** Returns a clause for each adapter or port that is not used. */
    List<String> skipped() {
        return skipped;
    }

    /** Returns whether there are adapters, usable or not, and the user has not turned them off. */
    boolean hasAdapters() {
        return hasAdapters;
    }

    @Override
    public void close() {
        adapters.forEach(Adapter::close);
        adapters.clear();
    }

    private void open(Verbs verbs, String name) {
        try {
            if (!settings.adapters().mayPass(name)) {
                throw filteredOut();
            }
            Adapter adapter = verbs.open(name, settings.relaxedOrdering());
            adapters.add(adapter);
            for (PortStatus port : adapter.ports()) {
                consider(adapter, port);
            }
        } catch (VerbsException e) {
            skipped.add(name + ": " + e.getMessage());
        }
    }

    private void consider(Adapter adapter, PortStatus port) {
        String name = adapter.name() + ":" + port.number();
        try {
            if (!settings.adapters().passes(adapter.name(), port.number())) {
                throw filteredOut();
            }
            LinkLayer layer = port.layer();
            if (layer == null) {
                throw new VerbsException("its link layer is none of InfiniBand, RoCE and iWARP");
            }
            if (!port.active()) {
                throw new VerbsException("the port is down");
            }
            int partition = settings.partitionIndex();
            if (partition != 0 && layer != LinkLayer.IWARP && !adapter.hasPartition(port.number(), partition)) {
                throw new VerbsException(
                        "its table of partition keys has none at index " + partition + ", which JCCL_IB_PKEY names");
            }
            Gid gid = address(layer, adapter.gids(port));
            String subnet = settings.adapters()
                    .rail(adapter.name(), port.number())
                    .map(rail -> "rail " + rail)
                    .orElseGet(() -> subnet(gid.address()));
            PortInfo info = new PortInfo(
                    name,
                    layer,
                    subnet,
                    gid,
                    port.lid(),
                    port.needsGlobalRoute(),
                    port.mtuBytes(),
                    port.maxMessageBytes(),
                    port.megabitsPerSecond());
            usable.add(new IbPort(usable.size(), adapter, port.number(), info));
        } catch (VerbsException e) {
            skipped.add(name + ": " + e.getMessage());
        }
    }

    private Gid address(LinkLayer layer, List<Gid> table) throws VerbsException {
        if (table.isEmpty()) {
            throw new VerbsException("none of its GIDs can be read; it may belong to another network namespace");
        }
        return switch (layer) {
            case INFINIBAND -> table.getFirst();
            case ROCE -> settings.gids().choose(table);
            case IWARP -> addressOfMac(HexFormat.of().formatHex(table.getFirst().bytes(), 0, MAC_BYTES));
        };
    }

    private Gid addressOfMac(String mac) throws VerbsException {
        byte[] address = addresses.stream()
                .filter(candidate -> candidate.mac().equals(mac))
                .map(HostAddress::address)
                .filter(candidate ->
                        !candidate.isLinkLocalAddress() && settings.gids().allows(candidate))
                .min(Comparator.comparingInt(settings.gids()::unfitness))
                .orElseThrow(() -> new VerbsException("its network interface has no IP address"
                        + settings.gids().inRange()))
                .getAddress();
        // An IPv4 address stands behind this mark; one of IPv6 covers it.
        ByteBuffer gid = ByteBuffer.allocate(GID_BYTES).putInt(Long.BYTES, 0xFFFF);
        return Gid.of(0, gid.put(GID_BYTES - address.length, address).array(), false);
    }

    private String subnet(InetAddress address) {
        return addresses.stream()
                .filter(candidate -> candidate.address().equals(address))
                .findFirst()
                .orElseGet(() -> HostAddress.guess(address))
                .subnet();
    }

    private static VerbsException filteredOut() {
        return new VerbsException("JCCL_IB_HCA leaves it out");
    }

    /** Puts {@code mlx5_2} before {@code mlx5_10}. */
    private static String sortKey(String name) {
        return NUMBER.matcher(name).replaceAll(number -> "%20d".formatted(new BigInteger(number.group())));
    }
}
