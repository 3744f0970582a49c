package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.SetupException;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GpuRingsTest {
    private static final String ALTERNATING_SOCKETS = """
            <system version="1">
              <cpu numaid="0"><pci busid="00aa:01:00.0"/><pci busid="00aa:03:00.0"/></cpu>
              <cpu numaid="1"><pci busid="00aa:02:00.0"/><pci busid="00aa:04:00.0"/><pci busid="00aa:05:00.0"/></cpu>
            </system>
            """;

    @TempDir
    Path folder;

    @Test
    void aFileIsTrimmedToTheGpusInUse() throws IOException {
        assertThat(rings(file("JCCL", ALTERNATING_SOCKETS), buses(1, 2, 3, 4))).containsExactly(List.of(0, 2, 1, 3));
    }

    @Test
    void ranksThatShareAGpuAreNeighboursAndUnknownGpusAreKept() throws IOException {
        assertThat(rings(file("NCCL", ALTERNATING_SOCKETS), buses(2, 9, 2, 4))).containsExactly(List.of(0, 2, 3, 1));
    }

    @Test
    void aTableFitsTheGpusInTheOrderOfTheirAddresses() throws IOException {
        Variables square = file("JCCL", Tables.text(4, (a, b) -> Integer.bitCount(a ^ b) == 1 ? "NV1" : "PHB"));
        assertThat(rings(square, buses(1, 4, 2, 3)))
                .containsExactlyInAnyOrder(List.of(0, 2, 1, 3), List.of(0, 3, 1, 2));
    }

    @Test
    void withoutAnyFactsThereIsStillARing() {
        Variables none = Variables.of(Map.of());
        assertThat(rings(none, buses(7))).containsExactly(List.of(0));
        assertThat(rings(none, List.of("", "nonsense", ""))).containsExactly(List.of(0, 2, 1));
        RingChecks.assertValid(rings(none, buses(IntStream.range(0, 72).toArray())), 72);
    }

    @Test
    void aBrokenFileIsAnErrorUnlessItWasMeantForNccl() throws IOException {
        Variables own = file("JCCL", "<graphs/>");
        assertThatThrownBy(() -> rings(own, buses(1, 2)))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("JCCL_TOPO_FILE", "topology, line 1", "NCCL_GRAPH_FILE");
        assertThat(rings(file("NCCL", "<graphs/>"), buses(1, 2))).containsExactly(List.of(0, 1));
    }

    private static List<List<Integer>> rings(Variables variables, List<String> addresses) {
        return GpuRings.of(variables.read(Variable.TOPO_FILE, TopologyFile::read), false, addresses);
    }

    private Variables file(String prefix, String text) throws IOException {
        Path file = Files.writeString(folder.resolve("topology"), text);
        return Variables.of(Map.of(prefix + "_TOPO_FILE", file.toString()));
    }

    private static List<String> buses(int... buses) {
        return IntStream.of(buses).mapToObj("00AA:%02x:00.0"::formatted).toList();
    }
}
