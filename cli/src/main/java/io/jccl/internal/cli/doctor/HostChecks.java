package io.jccl.internal.cli.doctor;

import io.jccl.SetupException;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.topology.DriverReport;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.Nvml;
import io.jccl.internal.topology.Sysfs;
import io.jccl.internal.topology.ThisMachine;
import io.jccl.internal.topology.TopologyFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gathers the facts of the host that this process is on, and runs every check on them. */
final class HostChecks {
    private HostChecks() {}

    static List<Finding> run(Path root, Map<String, String> environment) {
        Variables variables = Variables.of(environment);
        List<Finding> findings = new ArrayList<>();
        findings.add(JavaChecks.jdk(environment.getOrDefault("PATH", "")));
        findings.add(JavaChecks.flags());
        try {
            findings.add(MemoryChecks.shared(
                    variables.read(Variable.SHM_DIR, Path::of).orElse(root.resolve("dev/shm"))));
            RdmaInventory rdma = RdmaInventory.of(variables);
            findings.add(MemoryChecks.locked(rdma));
            findings.addAll(new AdapterChecks(root, rdma).run());

            Optional<Machine> file = variables.read(Variable.TOPO_FILE, TopologyFile::read);
            file.ifPresent(described -> findings.add(Finding.ok("topology", "from " + described.source())));
            DriverReport driver = Nvml.report();
            Machine machine = ThisMachine.read(file, new Sysfs(root), driver);
            findings.addAll(new GpuChecks(root, machine, driver, Cuda.start(), rdma).run());
        } catch (SetupException e) {
            findings.add(Finding.fail(
                    "settings",
                    String.valueOf(e.getMessage()),
                    "correct or unset it, to have adapters and GPUs checked"));
        }
        findings.add(LldpCheck.run(root));
        return findings;
    }
}
