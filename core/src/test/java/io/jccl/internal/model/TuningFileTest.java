package io.jccl.internal.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Topology;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuningFileTest {
    private static final Tuning SAMPLE = new Tuning(
            new Layout(Topology.of(List.of(0, 0, 1, 1)), List.of("shm", "socket")).toString(),
            65_536,
            List.of(
                    new Tuning.Rule(Collective.ALL_REDUCE, 4096, "ring"),
                    new Tuning.Rule(Collective.ALL_REDUCE, 0, "direct"),
                    new Tuning.Rule(Collective.BROADCAST, 0, "tree")));

    @TempDir
    Path folder;

    @Test
    void theSampleOfVersionOneIsReadAndWritten() throws IOException {
        assertThat(read(sample())).isEqualTo(SAMPLE);
        assertThat(TuningFile.text(SAMPLE)).isEqualTo(sample());
    }

    @Test
    void aFileAsPeopleSaveItReadsAlike() throws IOException {
        assertThat(read("\uFEFF" + sample().replace(" ", "\t").replace("\n", " # note\r\n\r\n")))
                .isEqualTo(SAMPLE);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "jccl-tuning 1 | jccl-tuning 2 | line 1: the file has version 2, but this JCCL reads only up to 1",
                "jccl-tuning 1 | <system> | line 1: this is no tuning file",
                "4096 | 4K | line 8: \"4K\" is no number of bytes",
                "4096 | 0 | line 8: an earlier rule has the same",
                "broadcast | shout | line 6: \"shout\" is no collective",
                "tree | tree ring | line 6: a rule is",
                "end | '' | line 9: the file is cut short",
                "layout | # | line 9: the file names no layout",
            })
    void aBrokenFileGetsItsLineAndCause(String good, String bad, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(sample().replace(good, bad)))
                .withMessageContaining("file, " + message);
    }

    @Test
    void layoutsThatNumberRanksOtherwiseDiffer() {
        assertThat(Stream.of("aabb", "abab", "abba", "aaab", "abbb")
                        .map(hosts -> Layout.placement(
                                Topology.of(hosts.chars().boxed().toList()))))
                .doesNotHaveDuplicates();
    }

    private Tuning read(String text) throws IOException {
        return TuningFile.read(Files.writeString(folder.resolve("file"), text).toString(), _ -> {});
    }

    private String sample() throws IOException {
        try (var in = getClass().getResourceAsStream("format-1.tuning")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
