package io.jccl.internal.cli.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.internal.config.NodeList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Real host files and Slurm strings, which belong to other projects. They are parsed, and no host is contacted. */
@EnabledIfSystemProperty(named = "jccl.samples", matches = ".+", disabledReason = "-Djccl.samples names no folder")
class HostSamplesTest {
    private final Path samples = Path.of(System.getProperty("jccl.samples"), "hosts");

    @TempDir
    Path folder;

    @Test
    void everyHostFileAndItsWindowsCopyGiveWhatIsExpected() throws IOException {
        List<String[]> rows = table("EXPECTED.tsv");
        try (Stream<Path> files = Files.list(samples)) {
            assertThat(files.map(file -> file.getFileName().toString()).filter(name -> name.endsWith(".txt")))
                    .containsExactlyInAnyOrderElementsOf(
                            rows.stream().map(row -> row[0]).toList());
        }
        for (String[] row : rows) {
            Path file = samples.resolve(row[0]);
            String windows = "\uFEFF" + Files.readString(file).stripTrailing().replace("\n", "\r\n");
            check(file, row[1]);
            check(Files.writeString(folder.resolve(row[0]), windows), row[1]);
        }
    }

    @Test
    void extraRanksGoWhereOpenMpisManualSays() {
        assertThat(HostFileTest.names(Placement.of(HostFile.read(samples.resolve("openmpi-oversubscribe.txt")), 8)))
                .isEqualTo("node0 node0 node1 node1 node0 node0 node1 node1");
        assertThat(HostFileTest.names(Placement.of(HostFile.read(samples.resolve("openmpi-max-slots.txt")), 14)))
                .isEqualTo("aa ".repeat(4) + "bb ".repeat(4) + "cc ".repeat(5) + "cc");
    }

    @Test
    void everyNodeListExpandsOrIsRefused() throws IOException {
        for (String[] row : table("slurm-nodelists.tsv")) {
            if (row[1].equals("ERROR")) {
                assertThatIllegalArgumentException().isThrownBy(() -> HostEntry.parseList(row[0]));
            } else {
                assertThat(HostFileTest.names(Placement.filling(HostEntry.parseList(row[0]))))
                        .isEqualTo(row[1].replace(',', ' '));
            }
        }
    }

    @Test
    void everyCountOfTasksExpands() throws IOException {
        for (String[] row : table("slurm-tasks-per-node.tsv")) {
            assertThat(NodeList.expandCounts(row[0])).map(String::valueOf).containsExactly(row[1].split(",", -1));
        }
    }

    /** A host without a count, which the table marks with a question mark, has one slot here. */
    private static void check(Path file, String expected) {
        switch (expected) {
            case "EMPTY" ->
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> HostFile.read(file))
                        .withMessageContaining("names no host");
            case "ERROR" ->
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> HostFile.read(file))
                        .withMessageContaining(file + ", line 2:");
            default ->
                assertThat(HostFile.read(file).stream()
                                .map(slots -> slots.host().name() + ":" + slots.count())
                                .collect(Collectors.joining(",")))
                        .isEqualTo(expected.replace('?', '1'));
        }
    }

    private List<String[]> table(String name) throws IOException {
        List<String[]> rows = Files.readAllLines(samples.resolve(name)).stream()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.split("\t", -1))
                .toList();
        assertThat(rows).isNotEmpty();
        return rows;
    }
}
