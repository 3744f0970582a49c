package io.jccl.internal.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.jccl.Compression;
import io.jccl.DataType;
import io.jccl.internal.bench.parse.ResultFiles;
import io.jccl.internal.bench.report.RankList.Member;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.LoopSpec;
import io.jccl.internal.bench.spec.Reduction;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.bench.spec.SweepSpec;
import io.jccl.internal.bench.spec.Workload;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The figures here are made up, so that the output is the same each time. */
class ReportsTest {
    @TempDir
    Path folder;

    @Test
    void tableHasTheColumnsAndLabelsOfNcclTests() {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        play(new Table(new PrintStream(text, true, StandardCharsets.UTF_8)), false);
        List<String> lines = text.toString(StandardCharsets.UTF_8).lines().toList();
        assertThat(lines)
                .containsSubsequence(
                        "# Collective test starting: all_reduce_perf",
                        "# nThread 2 nGpus 1 minBytes 1048576 maxBytes 1048576 step: 2(factor) warmup iters: 1 iters: 2"
                                + " agg iters: 1 validation: 1 graph: 0 unalign: 0",
                        "# Using devices",
                        "#  Rank  1 Group  0 Pid    100 on     node01 device  0 [0000:0f:00] A GPU",
                        "# World size 2 on 1 host, transports: shm",
                        "# Encryption: none",
                        "#       size         count      type   redop    root     time   algbw   busbw  #wrong"
                                + "     time   algbw   busbw  #wrong",
                        "     1048576        262144     float     sum      -1   128.00    8.19    8.19       3"
                                + "  16384.0  0.0640  0.0640     N/A",
                        "# Out of bounds values : 3 FAILED",
                        "# Avg bus bandwidth    : 4.128",
                        "# Device copy rate     : 40.00 GB/s read plus written, at 1048576 bytes",
                        "# All-reduce rate      : 32.00 GB/s as 2 x ranks x size / time, 80.0% of the copy rate",
                        "# Collective test concluded: all_reduce_perf");
        assertThat(lines)
                .filteredOn(line -> !line.startsWith("#"))
                .singleElement()
                .asString()
                .startsWith("     1048576");
    }

    @ParameterizedTest
    @CsvSource({"0,0.00", "9999.99,9999.99", "9999.999,10000.0", "1234567,1234567", "12345678,1.2e+07"})
    void figuresLoseDecimalsToFit(double value, String text) {
        assertThat(Figures.fit(value, 7)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"0,0.00", "2.7e-7,2.7e-7", "0.00064,0.0006", "0.00125,0.0013", "0.118,0.1180", "12.5,12.50"})
    void slowRatesKeepTheirDigits(double value, String text) {
        assertThat(Figures.rate(value, 6)).isEqualTo(text);
    }

    @Test
    void jsonEqualsTheSampleOfItsFormatVersion() throws IOException {
        Path file = folder.resolve("result.json");
        play(new JsonReport(file, List.of("bench", "all_reduce"), List.of("JCCL_ALGO=ring", "NCCL_DEBUG=INFO")), true);
        try (InputStream sample = getClass().getResourceAsStream("format-" + JsonReport.FORMAT_VERSION + ".json")) {
            assertThat(withoutWhatVaries(Files.readString(file)))
                    .isEqualTo(withoutWhatVaries(new String(sample.readAllBytes(), StandardCharsets.UTF_8)));
        }
    }

    @Test
    void aReportLearnsOfCompressionFromTheTableAndFromTheJson() throws IOException {
        Path log = folder.resolve("result.log");
        Path json = folder.resolve("result.json");
        try (PrintStream out = new PrintStream(log.toFile(), StandardCharsets.UTF_8)) {
            play(new Table(out), false, Compression.BFLOAT16);
        }
        play(new JsonReport(json, List.of(), List.of()), false, Compression.BFLOAT16);
        assertThat(log).content().contains("# These ranks share a host, so nothing is compressed.");
        assertThat(ResultFiles.read(List.of(log, json)))
                .hasSize(2)
                .allMatch(run -> run.notes().contains("Any values between hosts were compressed as bf16."));
    }

    @Test
    void jsonKeepsAnExistingFileAndRecordsAFailure() throws IOException {
        Path file = Files.writeString(folder.resolve("result.json"), "earlier");
        new JsonReport(file, List.of(), List.of()).fail("Rank 1 died.");
        assertThat(file).hasContent("earlier");
        assertThat(folder.resolve("result.json.0")).content().contains("\"errors\"", "Rank 1 died.");
    }

    private static JsonObject withoutWhatVaries(String json) {
        JsonObject report = JsonParser.parseString(json).getAsJsonObject();
        for (String field : List.of("start_time", "end_time", "jccl_version")) {
            assertThat(report.remove(field)).as(field).isNotNull();
        }
        return report;
    }

    private static void play(SweepReport report, boolean timesEach) {
        play(report, timesEach, null);
    }

    private static void play(SweepReport report, boolean timesEach, Compression compression) {
        SweepSpec sweep = new SweepSpec(
                Workload.ALL_REDUCE,
                new Sizes(1 << 20, 1 << 20, 1, 2),
                List.of(DataType.FLOAT32),
                List.of(Reduction.SUM),
                0,
                1,
                new LoopSpec(1, 2, 1, LoopSpec.Blocking.GROUPED, 1, timesEach, LoopSpec.Average.MEAN, 0),
                new BufferSpec(BufferSpec.Kind.DEVICE, 0),
                1,
                false,
                List.of(),
                compression,
                Duration.ZERO);
        Member member = new Member(0, 100, "node01", 0, "[0000:0f:00] A GPU", List.of("shm"), List.of());
        Samples each = timesEach ? new Samples(new double[] {160, 96}) : null;
        report.begin(sweep, new RankList(List.of(member, member), "", false));
        report.add(new Row(
                sweep.largestCases(2).getFirst(),
                "",
                new Measurement(128, OptionalLong.of(3), each, "ring"),
                new Measurement(16_384, OptionalLong.empty(), each, "ring")));
        report.end(new Summary(3, 4.128, OptionalDouble.empty(), new Summary.DeviceRates(1 << 20, 40, 32.0, 80.0)));
    }
}
