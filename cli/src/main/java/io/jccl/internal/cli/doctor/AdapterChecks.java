package io.jccl.internal.cli.doctor;

import io.jccl.internal.ib.PortInfo;
import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.topology.SystemFiles;
import io.jccl.internal.util.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Checks the RDMA adapters, as the RDMA transport sees and selects them. */
record AdapterChecks(Path root, RdmaInventory rdma) {
    private static final String ADAPTERS = "adapters";
    private static final int LARGEST_MTU = 4096;

    List<Finding> run() {
        if (SystemFiles.list(root.resolve("sys/class/infiniband")).isEmpty()) {
            return List.of(Finding.skip(ADAPTERS, "there is no RDMA adapter, so hosts talk over TCP"));
        }
        List<Finding> findings = new ArrayList<>();
        if (!rdma.ports().isEmpty()) {
            findings.add(speeds());
        }
        rdma.skipped().forEach(reason -> findings.add(skipped(reason)));
        if (!rdma.ports().isEmpty()) {
            findings.addAll(List.of(linkLayer(), mtu(), gids(), subnets()));
        }
        return findings;
    }

    private Finding speeds() {
        Function<PortInfo, String> speed = port -> "active at " + Units.measuredRate(port.megabitsPerSecond());
        return groups(rdma.ports(), speed).size() == 1
                ? Finding.ok(ADAPTERS, describe(rdma.ports(), speed))
                : Finding.warn(
                        ADAPTERS,
                        describe(rdma.ports(), speed) + ". Links use only the fastest",
                        "check the cables and switch ports of the slower, or leave them out with JCCL_IB_HCA");
    }

    /** Judges the transport's reason for skipping a port, such as {@code mlx5_0:1: the port is down}. */
    private Finding skipped(String reason) {
        if (reason.contains("JCCL_IB_HCA") || reason.contains("JCCL_IB_DISABLE")) {
            return Finding.skip(ADAPTERS, reason);
        }
        return rdma.ports().isEmpty()
                ? Finding.fail(ADAPTERS, reason, fixFor(reason))
                : Finding.warn(ADAPTERS, reason, fixFor(reason));
    }

    private String fixFor(String reason) {
        if (reason.contains("libibverbs")) {
            return "install ibverbs-providers or rdma-core, and give a container /dev/infiniband";
        }
        if (reason.contains("ibv_fork_init")) {
            return "set RDMAV_FORK_SAFE=1";
        }
        if (reason.contains("link layer")) {
            return "leave it out with JCCL_IB_HCA, since JCCL cannot use it";
        }
        if (reason.contains("JCCL_IB_PKEY")) {
            return "set JCCL_IB_PKEY to the name of a file in /sys/class/infiniband/*/ports/*/pkeys that holds the key";
        }
        if (reason.contains("JCCL_IB_ADDR_RANGE")) {
            return "give its interface an address in that range, or leave it out with JCCL_IB_HCA";
        }
        if (reason.endsWith("is down")) {
            String port = reason.substring(0, reason.indexOf(": ")).replace(":", "/ports/");
            return SystemFiles.text(root.resolve("sys/class/infiniband/" + port + "/state"))
                            .contains("INIT")
                    ? "start a subnet manager such as opensm, since the cable is fine"
                    : "check its cable and that its interface is up, or leave it out with JCCL_IB_HCA";
        }
        return reason.contains("GID") || reason.contains("IP address")
                ? "give its interface an address in this network namespace, and unset JCCL_IB_GID_INDEX"
                : "let this user open /dev/infiniband/uverbs*, or leave it out with JCCL_IB_HCA";
    }

    private Finding linkLayer() {
        Function<PortInfo, String> layer = port -> port.layer().toString();
        return groups(rdma.ports(), layer).size() == 1
                ? Finding.ok("link layer", describe(rdma.ports(), layer))
                : Finding.warn(
                        "link layer",
                        describe(rdma.ports(), layer) + ". A link uses only one kind",
                        "name the ports of the compute fabric in JCCL_IB_HCA");
    }

    private Finding mtu() {
        Function<PortInfo, String> mtu = port -> port.mtuBytes() + " bytes";
        List<PortInfo> small = ports(port -> port.layer() != LinkLayer.IWARP && port.mtuBytes() < LARGEST_MTU);
        if (small.isEmpty()) {
            return Finding.ok("MTU", describe(rdma.ports(), mtu));
        }
        return Finding.warn(
                "MTU",
                describe(small, mtu) + ", where " + LARGEST_MTU + " is faster",
                small.getFirst().layer() == LinkLayer.ROCE
                        ? "set an MTU of 4200 or more on all hosts and switches, as in ip link set IFACE mtu 4200"
                        : "raise the MTU in the subnet manager and on the switches");
    }

    private Finding gids() {
        Function<PortInfo, String> gid = port -> "%s at index %d%s"
                .formatted(port.gid().address().getHostAddress(), port.gid().index(), isRoceV1(port) ? " (v1)" : "");
        List<PortInfo> unrouted = ports(port -> isRoceV1(port)
                || (port.layer() == LinkLayer.ROCE && port.gid().address().isLinkLocalAddress()));
        return unrouted.isEmpty()
                ? Finding.ok("GIDs", describe(rdma.ports(), gid))
                : Finding.warn(
                        "GIDs",
                        describe(unrouted, gid) + ", which no router passes on",
                        "give the interface an IP address, and unset JCCL_IB_GID_INDEX and JCCL_IB_ROCE_VERSION_NUM");
    }

    /** Linux answers ARP for all its addresses on every interface, so one port may get all traffic of a subnet. */
    private Finding subnets() {
        List<PortInfo> ethernet = ports(port ->
                port.layer() != LinkLayer.INFINIBAND && !port.gid().address().isLinkLocalAddress());
        if (ethernet.isEmpty()) {
            return Finding.skip("rail subnets", "no port has an IP subnet");
        }
        Map<String, List<String>> subnets = groups(ethernet, PortInfo::subnet);
        String sharing = subnets.values().stream()
                .filter(names -> names.size() > 1)
                .map(names -> String.join(", ", names) + " share a subnet")
                .collect(Collectors.joining("; "));
        if (sharing.isEmpty()) {
            return Finding.ok("rail subnets", "each port has a subnet of its own");
        }
        return SystemFiles.number(root.resolve("proc/sys/net/ipv4/conf/all/arp_ignore"), 0) > 0
                ? Finding.ok("rail subnets", sharing + ", and arp_ignore keeps them apart")
                : Finding.warn(
                        "rail subnets",
                        sharing + ", so one may get the traffic of all",
                        "give each rail a subnet, or set net.ipv4.conf.all.arp_ignore=1 and route by source");
    }

    private List<PortInfo> ports(Predicate<PortInfo> wanted) {
        return rdma.ports().stream().filter(wanted).toList();
    }

    private static boolean isRoceV1(PortInfo port) {
        return port.layer() == LinkLayer.ROCE && !port.gid().roceV2();
    }

    private static String describe(List<PortInfo> ports, Function<PortInfo, String> property) {
        return groups(ports, property).entrySet().stream()
                .map(group -> String.join(", ", group.getValue()) + " " + group.getKey())
                .collect(Collectors.joining("; "));
    }

    private static Map<String, List<String>> groups(List<PortInfo> ports, Function<PortInfo, String> property) {
        return ports.stream()
                .collect(Collectors.groupingBy(
                        property, LinkedHashMap::new, Collectors.mapping(PortInfo::name, Collectors.toList())));
    }
}
