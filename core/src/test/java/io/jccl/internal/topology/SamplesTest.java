package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files of real machines, which are not part of this project. */
@EnabledIfSystemProperty(named = "jccl.samples", matches = ".+", disabledReason = "-Djccl.samples=FOLDER is not set")
class SamplesTest {
    @ParameterizedTest
    @CsvSource({
        "nvidia-smi-topo/dgx1-v100-tabs.txt, 8, 4, 6",
        "nvidia-smi-topo/v100-cubemesh-spaces.txt, 8, 1, 6",
        "nvidia-smi-topo/v100-cubemesh-blank-lines.txt, 8, 0, 6",
        "nvidia-smi-topo/pcie-dual-socket-nics.txt, 4, 4, 1",
        "nccl-xml/aws-p4d-24xl-topo.xml, 8, 4, 1",
        "nccl-xml/azure-ncv4-topo.xml, 4, 1, 1",
        "nccl-xml/azure-ndv2-topo.xml, 8, 1, 1",
        "nccl-xml/azure-ndv4-topo.xml, 8, 8, 1",
        "nccl-xml/gvisor-sm100-full.xml, 8, 13, 18",
        "nccl-xml/oci-h100-full.xml, 8, 16, 18",
        "nccl-xml/rtx4090-4gpu-61nets.xml, 4, 1, 1"
    })
    void theWholeMachineAndEachSubsetGetRings(String file, int gpus, int adapters, int ringCount) {
        Machine machine = read(file);
        assertThat(machine.gpus()).hasSize(gpus);
        assertThat(machine.adapters()).hasSize(adapters);
        Rings rings = Rings.search(machine.gpus());
        assertThat(rings.orders()).hasSize(ringCount);
        if (ringCount > 1) {
            RingChecks.assertOnNvLinksOfTheirOwn(rings, machine.gpus());
        }
        Random random = new Random(40);
        for (int size : new int[] {1, 2, 3, 5, 2, 3, 5, 6, 7}) {
            List<String> ids =
                    new ArrayList<>(machine.gpus().stream().map(GpuInfo::id).toList());
            Collections.shuffle(ids, random);
            List<String> inUse = ids.subList(0, Math.min(size, gpus));
            RingChecks.assertValid(GpuRings.of(machine, inUse), inUse.size());
        }
    }

    @Test
    void aSkeletonWithoutClassesStillPlacesAJobsGpus() {
        List<String> alternating = IntStream.of(0x16, 0x1a, 0x17, 0x1b)
                .mapToObj("0000:00:%x.0"::formatted)
                .toList();
        assertThat(GpuRings.of(read("nccl-xml/aws-g5.48xl-topo.xml"), alternating))
                .containsExactly(List.of(0, 2, 1, 3));
    }

    @Test
    void eachGpuGetsTheAdapterOnItsSwitch() {
        assertThat(read("nvidia-smi-topo/dgx1-v100-tabs.txt").nearestAdapters())
                .extracting(AdapterInfo::name)
                .containsExactly("mlx5_0", "mlx5_0", "mlx5_1", "mlx5_1", "mlx5_2", "mlx5_2", "mlx5_3", "mlx5_3");
        assertThat(read("nccl-xml/azure-ndv4-topo.xml").nearestAdapters()).doesNotHaveDuplicates();
    }

    @Test
    void aFileOfChannelsIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read("nccl-xml/azure-ncv4-graph.NOT-A-TOPO.xml"))
                .withMessageContaining("line 1: this is a file of channels");
    }

    private static Machine read(String file) {
        return TopologyFile.read(
                Path.of(System.getProperty("jccl.samples"), file).toString());
    }
}
