package io.jccl.internal.bench.parse;

import static io.jccl.internal.bench.parse.Logs.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.internal.bench.report.JsonReport;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonRunParserTest {
    private static final String NCCL_TESTS = """
            {"version":3,"args":["./build/alltoall_perf","-g","4"],"env":["TOKEN=hunter2"],"nccl_version":22907,
            "config":{"nthreads":1,"ngpus":4,"devices":[
              {"rank":0,"group":0,"hostname":"node1","device_info":"A GPU"},
              {"rank":4,"group":0,"hostname":"node2","device_info":"A GPU"}]},
            "results":[
              {"size":128,"count":4,"type":"float","redop":"none","root":"    -1","out_of_place":null,
               "in_place":{"cpu_time":2.500000,"alg_bw":0.051200,"bus_bw":"nan","nwrong":0.000000}},
              {"size":256,"count":8,"type":"float","redop":"none","root":"    -1"}]}
            """;

    @Test
    void readsFormatOne() throws Exception {
        Run run = run(formatOne());
        assertThat(run)
                .extracting(Run::collective, Run::ranks, Run::hosts, Run::simulated, Run::program, Run::system)
                .containsExactly("all_reduce", 2, 1, false, "JCCL 0.1.0", "A GPU");
        assertThat(run.notes()).containsExactly("The check of the results FAILED.");
        assertThat(run.results().getFirst().outOfPlace()).isEqualTo(new Timing(128, 8.192, 8.192, 3));
        assertThat(run.results().getFirst().inPlace().isChecked()).isFalse();
    }

    @Test
    void readsASimulation() throws Exception {
        Run run = run("""
                {"jccl_format_version": 1, "simulated": true,
                 "config": {"collective": "reduce", "ranks": 64, "hosts": 8, "network": "a switch", "devices": []},
                 "results": [{"size": 8, "count": 2, "type": "float", "redop": "sum", "root": "     3",
                   "contender": "tree", "out_of_place": {"time": 1, "alg_bw": 8E-3, "bus_bw": 8E-3, "nwrong": null}}]}
                """);
        assertThat(run)
                .extracting(Run::simulated, Run::ranks, Run::hosts, Run::system)
                .containsExactly(true, 64, 8, "a switch");
        assertThat(run.results().getFirst())
                .extracting(Result::contender, Result::operands)
                .containsExactly("tree", new Operands("float", "sum", 3));
    }

    @Test
    void readsNcclTestsWhichListsOneRankOfEachProcess() throws Exception {
        Run run = run(NCCL_TESTS);
        assertThat(run)
                .extracting(Run::collective, Run::ranks, Run::hosts, Run::program)
                .containsExactly("alltoall", 8, 2, "NCCL 2.29.7");
        assertThat(run.results()).extracting(Result::charted).containsExactly(new Timing(2.5, 0.0512, Double.NaN, 0));
        assertThat(run.toString()).doesNotContain("hunter2");
    }

    @Test
    void keepsWhatPrecedesACutAnywhere() throws Exception {
        for (int end = NCCL_TESTS.indexOf("}},") + 2; end < NCCL_TESTS.lastIndexOf('}'); end++) {
            Run run = run(NCCL_TESTS.substring(0, end));
            assertThat(run.results()).isEqualTo(run(NCCL_TESTS).results());
            assertThat(run.notes()).anyMatch(note -> note.contains("cut short"));
        }
    }

    @Test
    void aCutInItsOwnFormatIsNeverTakenForAFlaw() throws Exception {
        String whole =
                formatOne().replace("\"actual_iterations\": 2", "\"actual_iterations\": 2}, {\"in_place\": null");
        for (int end = whole.lastIndexOf("\"in_place\""); end < whole.lastIndexOf('}'); end++) {
            assertThat(run(whole.substring(0, end)).notes()).anyMatch(note -> note.contains("cut short"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "jccl_format_version": 1 | "jccl_format_version": 2 | 3: jccl_format_version is 2, and this JCCL reads up
            "time": 128.0            | "time": "soon"           | 56: time is "soon", not a number
            "count": 262144          | "count": []              | 58: results[0].count has the wrong kind
            "count": 262144,         | "count": 262144          | 59: the JSON is malformed
            "count": 262144,         | "amount": 262144,        | 56: count is missing
            "results": [             | "results": [null,        | 55: a value is missing
            "results": [             | "results": 1, "rest": [  | 55: results has the wrong kind
            "errors": [],            | "errors": []}, {         | 123: the JSON is malformed
            "results"                | "outcomes"               | 124: the file ends without results
            """)
    void namesTheLineAndCauseOfAFlaw(String good, String bad, String message) throws Exception {
        String spoiled = formatOne().replace(good, bad);
        assertThatThrownBy(() -> run(spoiled))
                .isInstanceOf(BadFileException.class)
                .hasMessageStartingWith("run.log, line " + message);
    }

    private static String formatOne() throws IOException {
        try (InputStream in = JsonReport.class.getResourceAsStream("format-1.json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
