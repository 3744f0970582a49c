package io.jccl.internal.topology;

import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Puts together what sysfs, the GPU driver and {@code JCCL_TOPO_FILE} say of the machine that this process is on. */
public final class ThisMachine {
    private ThisMachine() {}

    /** Throws {@link io.jccl.SetupException} if {@code JCCL_TOPO_FILE} is broken. */
    public static Machine read(Variables variables) {
        return read(variables.read(Variable.TOPO_FILE, TopologyFile::read), new Sysfs(Path.of("/")), Nvml.report());
    }

    public static Machine read(Optional<Machine> file, Sysfs sysfs, DriverReport driver) {
        Machine found = detect(sysfs, driver);
        return file.map(described -> Overlay.of(described, found)).orElse(found);
    }

    /** Returns {@code JCCL_HOSTID}, or else the kernel's name for the host. A name server may be slow or absent. */
    public static String hostName(Variables variables) {
        return variables
                .read(Variable.HOSTID, text -> text)
                .orElseGet(() -> SystemFiles.text(Path.of("/proc/sys/kernel/hostname")));
    }

    /** In a container sysfs lists all GPUs of the host, and the driver only those that may be used. */
    private static Machine detect(Sysfs sysfs, DriverReport driver) {
        Machine machine = sysfs.machine();
        if (!driver.gpus().isEmpty()) {
            List<GpuInfo> gpus = driver.gpus().stream()
                    .map(gpu -> new GpuInfo(gpu.address(), sysfs.positionOf(gpu.address()), gpu.nvLinks()))
                    .toList();
            return new Machine(machine.source(), gpus, machine.adapters(), Map.of(), List.of());
        }
        if (machine.gpus().isEmpty() || driver.problem().isEmpty()) {
            return machine;
        }
        String note = "NVLinks are unknown: " + driver.problem() + ".";
        return new Machine(machine.source(), machine.gpus(), machine.adapters(), Map.of(), List.of(note));
    }
}
