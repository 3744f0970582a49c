package io.jccl.internal.cli.doctor;

import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.topology.AdapterInfo;
import io.jccl.internal.topology.Distance;
import io.jccl.internal.topology.DriverReport;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.Sysfs;
import io.jccl.internal.topology.SystemFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks the GPUs, and their paths to each other and to the adapters. */
record GpuChecks(Path root, Machine machine, DriverReport driver, Cuda cuda, RdmaInventory rdma) {
    private static final String PEERS = "peer access";
    private static final String PEERMEM = "nvidia-peermem";
    private static final String FABRIC = "Fabric Manager";
    private static final String ROOT_COMPLEX = "root complex";
    private static final int MOST_PAIRS_NAMED = 8;

    List<Finding> run() {
        if (!cuda.works()
                && driver.gpus().isEmpty()
                && new Sysfs(root).machine().gpus().isEmpty()) {
            return List.of(Finding.skip("GPU driver", "there is no NVIDIA GPU"));
        }
        return List.of(gpuDriver(), peerAccess(), fabricManager(), peerMemory(), rootComplex());
    }

    private Finding gpuDriver() {
        if (!cuda.works()) {
            String fix = driver.problem().contains("differ in version")
                    ? "reboot, to load the driver that was installed"
                    : "install NVIDIA's driver, give a container --gpus all, and check CUDA_VISIBLE_DEVICES";
            return Finding.fail("GPU driver", "there are GPUs, but CUDA does not start. " + cuda.problem(), fix);
        }
        String models = cuda.models().stream().distinct().collect(Collectors.joining(" and "));
        String found = cuda.models().size() + " x " + models;
        return driver.problem().isEmpty()
                ? Finding.ok("GPU driver", driver.version() + ", with " + found)
                : Finding.warn(
                        "GPU driver",
                        "CUDA sees " + found + ", but rings ignore NVLinks: " + driver.problem(),
                        "install libnvidia-ml.so.1, or add \"utility\" to a container's NVIDIA_DRIVER_CAPABILITIES");
    }

    private Finding peerAccess() {
        List<DriverReport.Entry> gpus = driver.gpus();
        if (gpus.size() < 2) {
            return Finding.skip(PEERS, gpus.isEmpty() ? "the driver lists no GPU" : "there is one GPU");
        }
        List<String> denied = new ArrayList<>();
        for (int one = 0; one < gpus.size(); one++) {
            for (int other = one + 1; other < gpus.size(); other++) {
                if (!gpus.get(one).peers().contains(gpus.get(other).address())
                        || !gpus.get(other).peers().contains(gpus.get(one).address())) {
                    denied.add(one + "-" + other);
                }
            }
        }
        if (!denied.isEmpty()) {
            String some = denied.stream().limit(MOST_PAIRS_NAMED).collect(Collectors.joining(", "));
            return Finding.warn(
                    PEERS,
                    "the driver denies it to GPUs " + some + (denied.size() > MOST_PAIRS_NAMED ? " and more" : ""),
                    "see \"nvidia-smi topo -p2p r\" for the reason, and keep a job to GPUs that have it");
        }
        return gpus.stream().anyMatch(this::dependsOnIommu)
                ? Finding.warn(
                        PEERS,
                        "the driver offers it over PCI, but the IOMMU translates, which can lose such writes",
                        "boot with iommu=pt, and turn off ACS on the PCI switches")
                : Finding.ok(PEERS, "the driver offers it between all " + gpus.size() + " GPUs");
    }

    private boolean dependsOnIommu(DriverReport.Entry gpu) {
        Path domain = root.resolve("sys/bus/pci/devices/" + gpu.address() + "/iommu_group/type");
        boolean allByNvLink =
                gpu.nvLinks().switched() > 0 || gpu.nvLinks().direct().keySet().containsAll(gpu.peers());
        return !allByNvLink && SystemFiles.text(domain).startsWith("DMA");
    }

    /** A container or a guest cannot see the service. But on NVSwitches, CUDA starts only if the service runs. */
    private Finding fabricManager() {
        if (!new Sysfs(root).hasNvSwitches()
                && driver.gpus().stream().allMatch(gpu -> gpu.nvLinks().switched() == 0)) {
            return Finding.skip(FABRIC, "there is no NVSwitch");
        }
        // The kernel keeps 15 characters of a command's name.
        boolean runs = SystemFiles.list(root.resolve("proc")).stream()
                .anyMatch(process -> SystemFiles.text(process.resolve("comm")).startsWith("nv-fabricmanage"));
        if (runs || cuda.works()) {
            return Finding.ok(
                    FABRIC, runs ? "it runs" : "it is not visible here, but CUDA has started on the NVSwitches");
        }
        return Finding.fail(
                FABRIC,
                "there are NVSwitches, and it is not seen to run",
                "install the nvidia-fabricmanager of the driver's version, and start it with systemctl");
    }

    private Finding peerMemory() {
        if (rdma.ports().isEmpty()) {
            return Finding.skip(PEERMEM, "there is no usable RDMA port");
        }
        if (Stream.of("nvidia_peermem", "nv_peer_mem")
                .anyMatch(name -> Files.exists(root.resolve("sys/module/" + name)))) {
            return Finding.ok(PEERMEM, "loaded");
        }
        return SystemFiles.text(root.resolve("proc/driver/nvidia/version")).contains("Open Kernel Module")
                ? Finding.ok(PEERMEM, "not loaded, but the open kernel modules offer dma-bufs, from Linux 5.12")
                : Finding.warn(
                        PEERMEM,
                        "not loaded, so GPU memory reaches the adapters through the host",
                        "modprobe nvidia-peermem");
    }

    private Finding rootComplex() {
        List<AdapterInfo> usable = machine.adapters().stream()
                .filter(adapter ->
                        rdma.ports().stream().anyMatch(port -> port.adapter().equals(adapter.name())))
                .toList();
        if (usable.isEmpty() || machine.gpus().isEmpty()) {
            return Finding.skip(ROOT_COMPLEX, "there is no GPU with a usable RDMA port");
        }
        List<AdapterInfo> nearest = new Machine("", machine.gpus(), usable, Map.of(), List.of()).nearestAdapters();
        List<String> pairs = new ArrayList<>();
        List<String> apart = new ArrayList<>();
        Distance farthest = Distance.LOC;
        for (GpuInfo gpu : machine.gpus()) {
            AdapterInfo adapter = nearest.get(pairs.size());
            Distance distance = gpu.position().distanceTo(adapter.position());
            pairs.add("GPU %d and %s (%s)".formatted(pairs.size(), adapter.name(), distance));
            if (!distance.isWithin(Distance.PHB)) {
                apart.add(pairs.getLast());
            }
            farthest = distance.isWithin(farthest) ? farthest : distance;
        }
        if (!apart.isEmpty()) {
            return Finding.warn(
                    ROOT_COMPLEX,
                    "not shared by " + String.join(", ", apart) + ", so their data goes through the host",
                    "move the cards under one PCI switch, or set JCCL_TOPO_FILE if a virtual machine hides that");
        }
        String hint = farthest == Distance.PHB ? ". At PHB, GPUDirect needs JCCL_NET_GDR_LEVEL=PHB" : "";
        return Finding.ok(ROOT_COMPLEX, "shared by " + String.join(", ", pairs) + hint);
    }
}
