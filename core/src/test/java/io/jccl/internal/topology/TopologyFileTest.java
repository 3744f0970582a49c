package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TopologyFileTest {
    private static final String TABLE = """
            \tGPU0\tGPU1\tGPU2\tNIC0\tNIC1\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID
            GPU0\t X \tNV4\tNV2\tPIX\tSYS\t0-7,16-23\t0\t\tN/A
            GPU1\tNV4\t X \tSYS\tNODE\tSYS\t0-7,16-23\t0\t\tN/A
            GPU2\tNV2\tSYS\t X \tSYS\tPXB\t8-15,24-31\t1\t\tN/A
            NIC0\tPIX\tNODE\tSYS\t X \tSYS\t\t\t
            NIC1\tSYS\tSYS\tPXB\tSYS\t X \t\t\t

            NIC Legend:
              NIC0: mlx5_4
              NIC1: mlx5_2
            """;

    private static final String XML = """
            <system version="1">
              <cpu numaid="0" vendor="AuthenticAMD">
                <pci busid="0000:10:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
                  <pci busid="0000:12:00.0" link_speed="16 GT/s" link_width="8">
                    <gpu dev="1" sm="86"><nvlink target="0000:90:00.0" count="4" tclass="0x030200"/></gpu>
                  </pci>
                  <pci busid="0000:13:00.0"><nic><net name="mlx5_0" port="1" speed="200000"/></nic></pci>
                </pci>
                <nic><net name="docker0" port="0"/></nic>
              </cpu>
              <cpu numaid="1" vendor="AuthenticAMD">
                <pci busid="0000:90:00.0" link_speed="" link_width="0">
                  <gpu dev="0" sm="86"><nvlink target="00000000:12:00.0" count="4" tclass="0x030200"/></gpu>
                </pci>
              </cpu>
            </system>
            """;

    @TempDir
    Path folder;

    @Test
    void aTableGivesLinksDistancesAndNames() {
        Machine machine = TopologyFile.parse("f", TABLE);
        assertThat(machine.gpus().getFirst().nvLinks().direct()).isEqualTo(Map.of("GPU1", 4, "GPU2", 2));
        assertThat(machine.nearestAdapters())
                .extracting(AdapterInfo::name)
                .containsExactly("mlx5_4", "mlx5_4", "mlx5_2");
        assertThat(Stream.of("GPU0", "GPU1", "GPU2").map(gpu -> machine.distance(gpu, "mlx5_4")))
                .containsExactly(Distance.PIX, Distance.NODE, Distance.SYS);
        assertThat(machine.distance("GPU2", "mlx5_2")).isEqualTo(Distance.PXB);
    }

    @Test
    void xmlGivesSpeedsToo() {
        Machine machine = TopologyFile.parse("f", XML);
        GpuInfo first = machine.gpus().getFirst();
        GpuInfo second = machine.gpus().getLast();
        assertThat(first.routeTo(second)).containsExactly(new Edge("0000:90:00.0", "0000:12:00.0", 48));
        assertThat(first.position().route(first.id(), second.position(), second.id()))
                .extracting(Edge::gigabytesPerSecond)
                .containsExactly(12.0, 16.0, 16.0, 24.0, 12.0);
        assertThat(machine.adapters())
                .extracting(AdapterInfo::gigabytesPerSecond)
                .containsExactly(25.0);
        assertThat(machine.distance(second.id(), "mlx5_0")).isEqualTo(Distance.PIX);
    }

    static Stream<UnaryOperator<String>> waysToSave() {
        return Stream.of(
                text -> text.replace("\n", "\r\n"),
                text -> "\uFEFF" + text,
                text -> text.replace("\t", "    "),
                text -> text.replace("\n", " \n\n"),
                text -> "\n" + text.strip(),
                text -> "\033[4m" + text.replaceFirst("\n", "\033[0m\n"),
                text -> text.replaceFirst("GPU0", "[4mGPU0").replace("NUMA ID", "NUMA ID[0m"),
                text -> "\033]0;title\007\033[01;32mme@here\033[00m:~$ cat <f\n" + text + "me@here:~$ ",
                text -> text.replace("0-7,16-23", "").replace("N/A", ""),
                text -> text.replace("<gpu ", "<later/><gpu colour='green' "),
                text -> text.replace("<system", "\n<?xml version=\"1.0\"?><!-- saved --><system"));
    }

    @ParameterizedTest
    @MethodSource("waysToSave")
    void aFileAsPeopleSaveItGivesTheSame(UnaryOperator<String> save) throws IOException {
        for (String clean : List.of(TABLE, XML)) {
            String file =
                    Files.writeString(folder.resolve("f"), save.apply(clean)).toString();
            assertThat(TopologyFile.read(file)).isEqualTo(TopologyFile.parse(file, clean));
        }
    }

    @Test
    void soDoesUtf16() throws IOException {
        String file = Files.writeString(folder.resolve("f"), "\uFEFF" + TABLE, StandardCharsets.UTF_16LE)
                .toString();
        assertThat(TopologyFile.read(file)).isEqualTo(TopologyFile.parse(file, TABLE));
    }

    static Stream<Arguments> brokenFiles() {
        return Stream.of(
                arguments("", 1, "empty"),
                arguments("node1 slots=8\n", 1, "no topology"),
                arguments(TABLE.substring(TABLE.indexOf('\n')), 1, "header row"),
                arguments(TABLE.substring(0, TABLE.indexOf("NIC1\tSYS")), 5, "before the row of NIC1"),
                arguments(TABLE.replace("GPU1\tNV4\t", "GPU1\tNV2\t"), 3, "line 2 says otherwise"),
                arguments(TABLE.replace("\tNV4\tNV2", "\tOK\tOK"), 2, "GPU0 to GPU1 is \"OK\""),
                arguments(TABLE.replace("\tPXB\tSYS\t X", "\t\tSYS\t X"), 6, "4 cells for 5 devices"),
                arguments(TABLE.replace("\tNIC1\tCPU", "\tCPU"), 2, "more cells"),
                arguments(Tables.text(129, (_, _) -> "SYS"), 1, "more than 128 GPUs"),
                arguments("$ cat f\n" + XML.replace("</gpu>", ""), 7, "must be terminated"),
                arguments(XML.replace("0000:13:00.0", "slot 3"), 7, "\"slot 3\" is no PCI address"),
                arguments(XML.replace("0000:13:00.0", "0000:12:00.0"), 7, "a second device"),
                arguments(XML.replace("count=\"4\"", "count=\"four\""), 5, "whole number"),
                arguments(XML.replace("count=\"4\"", "count=\"999999\""), 5, "from 0 to 64"),
                arguments(XML.replace("version=\"1\"", "version=\"2\""), 1, "only version 1"),
                arguments("\n<topology/>", 2, "not with <topology>"),
                arguments("<system/>", 1, "no <cpu>"),
                arguments("<system>" + "<pci>".repeat(9999), 1, "more than 64 levels"),
                arguments("<!DOCTYPE system [<!ENTITY e 'x'>]>\n" + XML, 1, "entities are off"),
                arguments(XML.replace("mlx5_0", "&e;"), 7, "not declared"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("brokenFiles")
    void aBrokenFileGetsItsNameLineAndCause(String text, int line, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TopologyFile.parse("f", text))
                .withMessageStartingWith("f, line " + line + ": ")
                .withMessageContaining(cause);
    }

    @Test
    void whatCannotBeReadIsNamed() {
        Map.of("/dev/zero", "larger than 4 MiB", folder.toString(), "directory", folder + "/none", "does not exist")
                .forEach((path, cause) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> TopologyFile.read(path))
                        .withMessageContainingAll(path, cause));
    }

    @Test
    void aDamagedFileGivesRingsOrALine() {
        Random random = new Random(40);
        for (int trial = 0; trial < 600; trial++) {
            StringBuilder text = new StringBuilder(trial % 2 == 0 ? TABLE : XML);
            int at = random.nextInt(text.length());
            text.replace(at, at + random.nextInt(12), String.valueOf("0-9 X\n\"<".charAt(random.nextInt(8))));
            try {
                List<GpuInfo> gpus = TopologyFile.parse("f", text.toString()).gpus();
                assertThat(Rings.search(gpus).orders()).allMatch(ring -> ring.size() == gpus.size());
            } catch (IllegalArgumentException refused) {
                assertThat(refused).hasMessageStartingWith("f, line ");
            }
        }
    }
}
