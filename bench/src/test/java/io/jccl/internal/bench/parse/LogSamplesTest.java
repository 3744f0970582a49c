package io.jccl.internal.bench.parse;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logs of real machines, which are not part of this project. */
@EnabledIfSystemProperty(named = "jccl.samples", matches = ".+", disabledReason = "-Djccl.samples=FOLDER is not set")
class LogSamplesTest {
    @ParameterizedTest
    @CsvSource({
        "a100x8-1node-allgather.log, all_gather, 8, 1, 34, 223.39",
        "a100x8-1node-allreduce.log, all_reduce, 8, 1, 34, 235.26",
        "a100x8-1node-broadcast.log, broadcast, 8, 1, 34, 232.81",
        "aws-batch-tagged-table-only.log, all_reduce, 8, 0, 32, 483.05",
        "h100x16-2node-oci-nccl2.23.4-allreduce.log, all_reduce, 16, 2, 5, 471.22",
        "rtx5090-2ranks-1gpu-tests2.18.0-allreduce.log, all_reduce, 2, 1, 25, 2.59"
    })
    void everyRowIsRead(String file, String collective, int ranks, int hosts, int rows, double lastBusBandwidth)
            throws Exception {
        List<Run> runs =
                ResultFiles.read(List.of(Path.of(System.getProperty("jccl.samples"), "nccl-tests-logs", file)));
        assertThat(runs)
                .singleElement()
                .extracting(Run::collective, Run::ranks, Run::hosts)
                .containsExactly(collective, ranks, hosts);
        List<Result> results = runs.getFirst().results();
        assertThat(results).hasSize(rows);
        assertThat(results.getLast().outOfPlace().busBandwidth()).isEqualTo(lastBusBandwidth);
    }
}
