package io.jccl.system.fuzz;

import static io.jccl.system.fuzz.Fuzzing.parsed;
import static io.jccl.system.fuzz.Fuzzing.seeds;
import static io.jccl.system.fuzz.Fuzzing.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.jccl.internal.cli.hosts.HostEntry;
import io.jccl.internal.cli.hosts.HostFile;
import io.jccl.internal.config.NodeList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.provider.MethodSource;

/** Any list or file of hosts is either refused, or gives hosts that are safe to pass to ssh. */
class HostsFuzzTest {
    private static Path file;

    @BeforeAll
    static void makeFile() throws IOException {
        file = Fuzzing.temporaryFile();
    }

    static Stream<byte[]> lists() {
        return seeds("gpu[08-10,15],rack[1-2]-n[1-4]", "ann@login:2,[fd00::1]:4 10.0.0.1", "3(x2),1");
    }

    static Stream<byte[]> files() {
        return seeds(
                "# Two hosts\nnode1 slots=2 max_slots=4\r\nann@node[2-3]:2 port=2222 binding=core\n",
                "ann@login:~$ cat hosts\n\033[1mnode1\033[0m cpu = 2 username=bob\nann@login:~$ ");
    }

    @MethodSource("lists")
    @FuzzTest
    void slurmNodeList(byte[] bytes) {
        parsed(() -> NodeList.expand(text(bytes)))
                .ifPresent(nodes -> assertThat(nodes)
                        .hasSizeLessThanOrEqualTo(NodeList.MOST_NODES)
                        .doesNotContain(""));
        parsed(() -> NodeList.expandCounts(text(bytes)))
                .ifPresent(counts -> assertThat(counts).hasSizeLessThanOrEqualTo(NodeList.MOST_NODES));
    }

    @MethodSource("lists")
    @FuzzTest
    void hostList(byte[] bytes) {
        parsed(() -> HostEntry.parseList(text(bytes))).ifPresent(HostsFuzzTest::assertUsable);
    }

    @MethodSource("files")
    @FuzzTest
    void hostFile(byte[] bytes) throws IOException {
        Files.write(file, bytes);
        parsed(() -> HostFile.read(file)).ifPresent(HostsFuzzTest::assertUsable);
    }

    private static void assertUsable(List<HostEntry> entries) {
        assertThat(entries).isNotEmpty().hasSizeLessThanOrEqualTo(NodeList.MOST_NODES);
        for (HostEntry entry : List.of(entries.getFirst(), entries.getLast())) {
            assertThat(entry.count()).isBetween(0, HostEntry.MOST_ON_A_HOST);
            assertThat(entry.host().name()).matches("[\\w:][\\w.:%-]*");
            assertThat(entry.host().user()).doesNotStartWith("-").doesNotContainAnyWhitespaces();
        }
    }
}
