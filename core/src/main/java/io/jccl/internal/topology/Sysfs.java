package io.jccl.internal.topology;

import static io.jccl.internal.topology.SystemFiles.list;
import static io.jccl.internal.topology.SystemFiles.name;
import static io.jccl.internal.topology.SystemFiles.number;
import static io.jccl.internal.topology.SystemFiles.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the kernel knows of a machine's PCI tree. Any thread may use it. */
public final class Sysfs {
    static final String NVSWITCH_CLASS = "0x068000";

    private static final String NVIDIA = "0x10de";
    private static final Pattern FULL_ADDRESS = Pattern.compile("\\p{XDigit}+:\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]");
    private static final Pattern HOST_BRIDGE = Pattern.compile("pci\\p{XDigit}+:\\p{XDigit}+");
    private static final Pattern PROCESSOR =
            Pattern.compile("vendor_id\\s*: (\\w+)\\n(?:.*\\n)?model\\s*: ([0-9]{1,9})");

    private final Path root;
    private final Path pciDevices;
    private final double interconnect;

    /** Takes the folder that holds {@code sys} and {@code proc}. */
    public Sysfs(Path root) {
        this.root = root;
        pciDevices = root.resolve("sys/bus/pci/devices");
        Matcher processor = PROCESSOR.matcher(text(root.resolve("proc/cpuinfo")));
        interconnect = processor.find()
                ? Bandwidths.interconnect(processor.group(1), Integer.parseInt(processor.group(2)))
                : Bandwidths.UNKNOWN_INTERCONNECT;
    }

    /** Returns the machine without its NVLinks, which only the driver knows. */
    public Machine machine() {
        List<GpuInfo> gpus = list(pciDevices).stream()
                .filter(device -> isGpu(text(device.resolve("class")), text(device.resolve("vendor"))))
                .map(device -> new GpuInfo(name(device), positionOf(name(device)), NvLinks.NONE))
                .toList();
        return new Machine("this machine", gpus, adapters(), Map.of(), List.of());
    }

    public boolean hasNvSwitches() {
        return list(pciDevices).stream()
                .anyMatch(device -> text(device.resolve("class")).equals(NVSWITCH_CLASS)
                        && text(device.resolve("vendor")).equals(NVIDIA));
    }

    /** A server's own display controller has a GPU's class too, but another vendor. */
    static boolean isGpu(String pciClass, String vendor) {
        return pciClass.startsWith("0x03") && (vendor.isEmpty() || vendor.equals(NVIDIA));
    }

    Position positionOf(String address) {
        return positionAtEndOf(pciPath(pciDevices.resolve(address)));
    }

    private List<AdapterInfo> adapters() {
        List<AdapterInfo> adapters = new ArrayList<>();
        for (Path adapter : list(root.resolve("sys/class/infiniband"))) {
            List<Path> ports = list(adapter.resolve("ports"));
            List<Path> active = ports.stream()
                    .filter(port -> text(port.resolve("state")).contains("ACTIVE"))
                    .toList();
            if (ports.isEmpty() || !active.isEmpty()) {
                adapters.add(adapter(
                        adapter,
                        true,
                        active.stream().mapToInt(Sysfs::megabitsPerSecond).sum()));
            }
        }
        for (Path adapter : list(root.resolve("sys/class/net"))) {
            boolean physical = Files.exists(adapter.resolve("device"));
            boolean listed = Files.exists(adapter.resolve("device/infiniband"));
            if (physical && !listed && !text(adapter.resolve("operstate")).equals("down")) {
                adapters.add(adapter(adapter, false, number(adapter.resolve("speed"), AdapterInfo.UNKNOWN_SPEED)));
            }
        }
        return adapters;
    }

    /** Reads a rate such as {@code 2.5 Gb/sec (1X SDR)}. */
    private static int megabitsPerSecond(Path port) {
        String gigabits = text(port.resolve("rate")).split(" ", 2)[0];
        return gigabits.matches("[0-9]{1,5}(\\.[0-9])?")
                ? (int) (1000 * Double.parseDouble(gigabits))
                : AdapterInfo.UNKNOWN_SPEED;
    }

    private AdapterInfo adapter(Path folder, boolean rdma, int megabitsPerSecond) {
        List<Path> path = pciPath(folder.resolve("device"));
        return new AdapterInfo(
                name(folder),
                path.isEmpty() ? "" : name(path.getLast()),
                positionAtEndOf(path),
                rdma,
                megabitsPerSecond);
    }

    /** Returns the folders of a host bridge, of each bridge below it and of a PCI device, or none. */
    private static List<Path> pciPath(Path device) {
        List<Path> path = new ArrayList<>();
        try {
            for (Path folder = device.toRealPath(); folder != null; folder = folder.getParent()) {
                if (FULL_ADDRESS.matcher(name(folder)).matches()) {
                    path.addFirst(folder);
                } else if (HOST_BRIDGE.matcher(name(folder)).matches() && !path.isEmpty()) {
                    path.addFirst(folder);
                    return path;
                }
            }
            return List.of();
        } catch (IOException hidden) {
            return List.of();
        }
    }

    /**
     * Below a host bridge comes a root port. Then each switch shows as two bridges, its upstream and downstream port.
     */
    private Position positionAtEndOf(List<Path> path) {
        if (path.isEmpty()) {
            return Position.UNKNOWN;
        }
        List<PciNode> ancestors = new ArrayList<>();
        int numaNode = number(path.getLast().resolve("numa_node"), -1);
        if (numaNode >= 0) {
            ancestors.add(PciNode.numaNode(numaNode, Distance.NODE, interconnect));
        }
        String hostBridge = name(path.getFirst()).substring("pci".length());
        ancestors.add(new PciNode(
                "Host bridge " + hostBridge, Distance.PHB, numaNode >= 0 ? PciNode.UNLIMITED : interconnect));
        int device = path.size() - 1;
        if (device > 1) {
            ancestors.add(new PciNode("Root port " + name(path.get(1)), Distance.PIX, PciNode.UNLIMITED));
        }
        for (int i = 2; i < device; i += 2) {
            ancestors.add(new PciNode("PCI switch " + name(path.get(i)), Distance.PIX, uplink(path, i)));
        }
        return new Position(ancestors, uplink(path, device));
    }

    /** Returns the highest rate that both ends support. The current rate would mislead, as an idle GPU lowers it. */
    private static double uplink(List<Path> path, int index) {
        return path.subList(index - 1, index + 1).stream()
                .filter(end -> text(end.resolve("max_link_speed")).contains("GT/s"))
                .mapToDouble(end ->
                        Bandwidths.pci(text(end.resolve("max_link_speed")), number(end.resolve("max_link_width"), 0)))
                .min()
                .orElse(Bandwidths.UNKNOWN_PCI);
    }
}
