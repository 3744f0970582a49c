package io.jccl.internal.cli.doctor;

import static io.jccl.internal.cli.doctor.FakeRoot.lines;
import static io.jccl.internal.cli.doctor.FakeRoot.port;
import static io.jccl.internal.cli.doctor.FakeRoot.survey;
import static io.jccl.internal.ib.verbs.LinkLayer.INFINIBAND;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.ib.RdmaInventory;
import io.jccl.internal.topology.DriverReport;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.NvLinks;
import io.jccl.internal.topology.Sysfs;
import io.jccl.internal.topology.ThisMachine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two GPUs on different root complexes, with an adapter beside each. */
class GpuChecksTest {
    private static final String FIRST = "0000:03:00.0";
    private static final String SECOND = "0000:81:00.0";
    private static final String SWITCH = "pci0000:00/0000:00:01.0/0000:01:00.0/";

    private FakeRoot root;
    private DriverReport driver = driver(0, Set.of(FIRST));
    private Cuda cuda = new Cuda(List.of("H100", "H100"), "");
    private RdmaInventory rdma =
            survey(port("mlx5_0", INFINIBAND, "fe80::1", 4096, 400), port("mlx5_1", INFINIBAND, "fe80::2", 4096, 400));

    @BeforeEach
    void build(@TempDir Path folder) throws IOException {
        root = new FakeRoot(folder);
        root.plugInNvidia(SWITCH + "0000:02:00.0/" + FIRST, "0x030200");
        root.plugInAdapter(SWITCH + "0000:02:01.0/0000:04:00.0", "mlx5_0");
        root.plugInNvidia("pci0000:80/0000:80:01.0/" + SECOND, "0x030200");
        root.plugInAdapter("pci0000:80/0000:80:02.0/0000:82:00.0", "mlx5_1");
    }

    @Test
    void aHealthyHostPasses() throws IOException {
        root.write("sys/module/nvidia_peermem/refcnt", "0");
        assertThat(report()).isEqualTo("""
                OK GPU driver 580.1, with 2 x H100
                OK peer access the driver offers it between all 2 GPUs
                SKIP Fabric Manager there is no NVSwitch
                OK nvidia-peermem loaded
                OK root complex shared by GPU 0 and mlx5_0 (PIX), GPU 1 and mlx5_1 (PHB). At PHB, GPUDirect needs \
                JCCL_NET_GDR_LEVEL=PHB""");
    }

    @Test
    void anAdapterThatIsDownLeavesItsGpuFarFromAll() {
        rdma = survey(rdma.ports().getFirst());
        assertThat(report()).contains("WARN root complex not shared by GPU 1 and mlx5_0 (SYS),");
    }

    @Test
    void gpuMemoryNeedsPeermemOrTheOpenModules() throws IOException {
        assertThat(report()).contains("WARN nvidia-peermem", "Fix: modprobe nvidia-peermem.");
        root.write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64");
        assertThat(report()).contains("OK nvidia-peermem not loaded, but");
    }

    @Test
    void peerAccessMayBeDeniedOrEndangered() throws IOException {
        root.write("sys/bus/pci/devices/" + FIRST + "/iommu_group/type", "DMA-FQ");
        assertThat(report()).contains("WARN peer access", "iommu=pt");
        driver = driver(18, Set.of(FIRST));
        assertThat(report()).contains("OK peer access");
        driver = driver(0, Set.of());
        assertThat(report()).contains("WARN peer access the driver denies it to GPUs 0-1.");
    }

    @Test
    void nvSwitchesNeedTheFabricManager() throws IOException {
        root.plugInNvidia("pci0000:00/0000:00:09.0", "0x068000");
        assertThat(report()).contains("OK Fabric Manager it is not visible here");
        cuda = new Cuda(List.of(), "CUDA could not start: system not yet initialized.");
        assertThat(report()).contains("FAIL GPU driver", "not yet initialized. Fix: ", "FAIL Fabric Manager");
        root.write("proc/77/comm", "nv-fabricmanage");
        assertThat(report()).contains("OK Fabric Manager it runs");
    }

    @Test
    void aDriverThatIsHalfThereIsExplained() {
        driver = DriverReport.missing("the driver and libnvidia-ml.so.1 differ in version");
        assertThat(report()).contains("WARN GPU driver CUDA sees 2 x H100, but rings ignore NVLinks");
        cuda = new Cuda(List.of(), "CUDA could not start.");
        assertThat(report()).contains("FAIL GPU driver", "Fix: reboot");
    }

    private String report() {
        Machine machine = ThisMachine.read(Optional.empty(), new Sysfs(root.path()), driver);
        return lines(new GpuChecks(root.path(), machine, driver, cuda, rdma).run());
    }

    private static DriverReport driver(int linksToSwitch, Set<String> peersOfSecond) {
        NvLinks links = new NvLinks(Map.of(), linksToSwitch, 20);
        return new DriverReport(
                "580.1",
                List.of(
                        new DriverReport.Entry(FIRST, links, Set.of(SECOND)),
                        new DriverReport.Entry(SECOND, links, peersOfSecond)),
                "");
    }
}
