package io.jccl.internal.cli.topology;

import io.jccl.internal.topology.AdapterInfo;
import io.jccl.internal.topology.Distance;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.PciNode;
import io.jccl.internal.topology.Position;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A machine's PCI tree as indented rows, with each NUMA node or switch above its devices. */
final class Outline {
    enum Kind {
        PCI_NODE,
        GPU,
        ADAPTER,
        UNIDENTIFIED
    }

    record Row(int depth, Kind kind, String name, String detail) {}

    private record Leaf(List<PciNode> hubs, Kind kind, String name, String detail) {}

    private Outline() {}

    static List<Row> of(Machine machine) {
        List<Leaf> leaves = new ArrayList<>();
        for (GpuInfo gpu : machine.gpus()) {
            String name = gpuName(leaves.size());
            leaves.add(leaf(gpu.position(), Kind.GPU, name, gpu.address().orElse(""), ""));
        }
        for (AdapterInfo adapter : machine.adapters()) {
            String address = adapter.address().equals(adapter.name()) ? "" : adapter.address();
            String kind = adapter.rdma() ? "RDMA" : "network";
            String speed = adapter.hasKnownSpeed()
                    ? " " + TopologyReport.rounded(adapter.megabitsPerSecond() / 1000.0) + " Gbit/s"
                    : "";
            leaves.add(leaf(adapter.position(), Kind.ADAPTER, adapter.name(), address, kind + speed));
        }
        new TreeMap<>(machine.unidentified())
                .forEach((address, position) -> leaves.add(leaf(position, Kind.UNIDENTIFIED, address, "", "")));
        List<Row> rows = new ArrayList<>();
        addRows(leaves, 0, 0, rows);
        return rows;
    }

    static String gpuName(int index) {
        return "GPU " + index;
    }

    private static Leaf leaf(Position position, Kind kind, String name, String address, String more) {
        String pci = position.ancestors().isEmpty() ? "place unknown" : speed("PCI ", position.gigabytesPerSecond());
        String detail =
                Stream.of(address, pci, more).filter(part -> !part.isEmpty()).collect(Collectors.joining(", "));
        return new Leaf(position.ancestors(), kind, name, detail);
    }

    private static void addRows(List<Leaf> leaves, int level, int depth, List<Row> rows) {
        Map<String, List<Leaf>> byNode = new LinkedHashMap<>();
        for (Leaf leaf : leaves) {
            if (leaf.hubs().size() == level) {
                rows.add(new Row(depth, leaf.kind(), leaf.name(), leaf.detail()));
            } else {
                byNode.computeIfAbsent(leaf.hubs().get(level).name(), _ -> new ArrayList<>())
                        .add(leaf);
            }
        }
        for (List<Leaf> below : byNode.values()) {
            PciNode node = below.getFirst().hubs().get(level);
            boolean rootPort = node.across() == Distance.PIX && Double.isInfinite(node.gigabytesPerSecond());
            if (!rootPort) {
                String uplink = speed(level == 0 ? "to others " : "uplink ", node.gigabytesPerSecond());
                rows.add(new Row(depth, Kind.PCI_NODE, node.name(), uplink));
            }
            addRows(below, level + 1, rootPort ? depth : depth + 1, rows);
        }
    }

    private static String speed(String what, double gigabytesPerSecond) {
        return Double.isInfinite(gigabytesPerSecond) ? "" : what + TopologyReport.rounded(gigabytesPerSecond) + " GB/s";
    }
}
