package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThisMachineTest {
    private static final String SWITCH = "pci0000:00/0000:00:01.0/0000:01:00.0/";
    private static final String GPU = "0000:03:00.0";
    private static final DriverReport NO_DRIVER = DriverReport.missing("the driver is not loaded");

    @TempDir
    Path root;

    private Path gpu;

    @BeforeEach
    void plugInAGpu() throws IOException {
        gpu = device(SWITCH + "0000:02:00.0/" + GPU, 0, "0x030200", "0x10de");
    }

    @ParameterizedTest
    @CsvSource({
        SWITCH + "0000:02:01.0/0000:04:00.0, 0, PIX",
        SWITCH + "0000:02:01.0/0000:04:00.0/0000:05:00.0/0000:06:00.0, 0, PXB",
        "pci0000:00/0000:00:02.0/0000:07:00.0, 0, PHB",
        "pci0000:40/0000:40:02.0/0000:41:00.0, 0, NODE",
        "pci0000:80/0000:80:02.0/0000:81:00.0, 1, SYS",
        "pci0000:80/0000:80:02.0/0000:81:00.0, -1, SYS",
        "virtual/rxe0, 0, SYS"
    })
    void theDistanceIsReadFromTheTree(String path, int numaNode, Distance distance) throws IOException {
        adapter("mlx5_0", path, numaNode);
        assertThat(new Sysfs(root).machine().distance(GPU, "mlx5_0")).isEqualTo(distance);
    }

    @Test
    void aVirtualMachineWithoutNumaNodesStillHasHostBridges() throws IOException {
        Files.writeString(gpu.resolve("numa_node"), "-1\n");
        adapter("mlx5_0", "pci0000:00/0000:00:05.0", -1);
        assertThat(new Sysfs(root).machine().distance(GPU, "mlx5_0")).isEqualTo(Distance.PHB);
    }

    @Test
    void anAdapterThatIsDownIsNobodysNearest() throws IOException {
        adapter("mlx5_0", SWITCH + "0000:02:01.0/0000:04:00.0", 0);
        adapter("mlx5_1", "pci0000:00/0000:00:05.0", 0);
        for (String name : List.of("mlx5_0", "mlx5_1")) {
            Path port = Files.createDirectories(root.resolve("sys/class/infiniband/" + name + "/ports/1"));
            Files.writeString(port.resolve("state"), name.equals("mlx5_0") ? "1: DOWN\n" : "4: ACTIVE\n");
            Files.writeString(port.resolve("rate"), "2.5 Gb/sec (1X SDR)\n");
        }
        assertThat(new Sysfs(root).machine().nearestAdapters())
                .map(adapter -> adapter.name() + " at " + adapter.megabitsPerSecond())
                .containsExactly("mlx5_1 at 2500");
    }

    @Test
    void aLinkIsAsFastAsItsSlowerEnd() throws IOException {
        Files.writeString(gpu.resolve("max_link_speed"), "32.0 GT/s PCIe\n");
        Files.writeString(gpu.resolve("../max_link_speed"), "16.0 GT/s PCIe\n");
        Files.writeString(gpu.resolve("../max_link_width"), "4\n");
        assertThat(new Sysfs(root).positionOf(GPU).gigabytesPerSecond()).isEqualTo(6);
    }

    @Test
    void theDriverSaysWhichGpusMayBeUsed() throws IOException {
        device("pci0000:00/0000:00:08.0", 0, "0x030000", "0x1a03");
        device("pci0000:00/0000:00:09.0", 0, "0x030200", "0x10de");
        Machine without = ThisMachine.read(Optional.empty(), new Sysfs(root), NO_DRIVER);
        assertThat(without.gpus()).extracting(GpuInfo::id).containsExactly("0000:00:09.0", GPU);
        assertThat(without.notes()).containsExactly("NVLinks are unknown: the driver is not loaded.");
        assertThat(ThisMachine.read(Optional.empty(), new Sysfs(root), switched())
                        .gpus())
                .extracting(GpuInfo::id)
                .containsExactly(GPU);
        Machine ofJob =
                ThisMachine.read(Optional.empty(), new Sysfs(root), switched().including(List.of("0000:00:09.0", GPU)));
        assertThat(ofJob.gpus()).hasSize(2);
        assertThat(new Hop(0, 1).label(ofJob.gpus())).isEqualTo("PHB");
    }

    @Test
    void aSkeletonPlacesDevicesAndTheMachineSuppliesTheRest() throws IOException {
        adapter("mlx5_0", "pci0101:00/0101:00:00.0", -1);
        Machine file = TopologyFile.parse("skeleton.xml", """
                <system><cpu><pci busid="ffff:ff:01.0">
                  <pci busid="0000:03:00.0" class="0x030200"/><pci busid="0101:00:00.0" class="0x020700"/>
                  <pci busid="0000:04:00.0" class="0x030200"/>
                </pci></cpu></system>
                """);
        Machine machine = ThisMachine.read(Optional.of(file), new Sysfs(root), switched());
        assertThat(machine.distance(GPU, "mlx5_0")).isEqualTo(Distance.PIX);
        assertThat(machine.adapters()).hasSize(1);
        assertThat(machine.gpuAt(GPU).nvLinks().switched()).isEqualTo(12);
        assertThat(machine.source()).startsWith("skeleton.xml");
        assertThat(machine.notes()).contains("GPUs of the file that were not found on this machine: 1 of 2.");
    }

    @Test
    void aTableOfOtherGpusLeavesAdaptersWhereTheyAre() throws IOException {
        adapter("mlx5_0", SWITCH + "0000:02:01.0/0000:04:00.0", 0);
        Machine table = TopologyFile.parse("table", """
                       GPU0 GPU1 mlx5_0
                GPU0   X    PIX  PIX
                GPU1   PIX  X    PIX
                mlx5_0 PIX  PIX  X
                """);
        Machine machine = ThisMachine.read(Optional.of(table), new Sysfs(root), NO_DRIVER);
        assertThat(machine.distance(GPU, "mlx5_0")).isEqualTo(Distance.PIX);
    }

    private static DriverReport switched() {
        return new DriverReport("1", List.of(new DriverReport.Entry(GPU, new NvLinks(Map.of(), 12, 20), Set.of())), "");
    }

    private void adapter(String name, String path, int numaNode) throws IOException {
        Path folder = Files.createDirectories(root.resolve("sys/class/infiniband/" + name));
        Files.createSymbolicLink(folder.resolve("device"), device(path, numaNode, "0x020700", "0x15b3"));
    }

    private Path device(String path, int numaNode, String pciClass, String vendor) throws IOException {
        Path device = Files.createDirectories(root.resolve("sys/devices/" + path));
        Files.writeString(device.resolve("numa_node"), numaNode + "\n");
        Files.writeString(device.resolve("class"), pciClass + "\n");
        Files.writeString(device.resolve("vendor"), vendor + "\n");
        Path byAddress = Files.createDirectories(root.resolve("sys/bus/pci/devices"));
        Files.createSymbolicLink(byAddress.resolve(device.getFileName()), device);
        return device;
    }
}
