package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.ShortOfDescriptors;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.SideBySide;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Many ranks in one JVM under a low {@code ulimit -n}. The program also checks that closing gives all back. */
@Tag("heavy")
@SideBySide
class DescriptorsTest {
    /** The limits run out at the rendezvous, as the transport opens, and in the call. */
    @ParameterizedTest
    @CsvSource({"16, 96", "16, 176", "16, 256", "128, 4096"})
    void runningOutNamesTheLimitOnEveryRank(int ranks, int limit) throws Exception {
        assertNamed(limit, outcomes(ranks, limit, 0));
    }

    @Test
    void aShortageOfThreeSecondsOnlyDelaysACall() throws Exception {
        assertThat(outcomes(2, 256, 3)).containsExactly("success", "success");
    }

    @Test
    void aShortageThatLastsNamesTheLimit() throws Exception {
        assertNamed(256, outcomes(2, 256, Integer.MAX_VALUE));
    }

    private static void assertNamed(int limit, List<String> outcomes) {
        assertThat(outcomes)
                .isNotEmpty()
                .allSatisfy(outcome -> assertThat(outcome)
                        .startsWith("io.jccl.")
                        .contains("limit of " + limit + " file descriptors", "ulimit -n"));
    }

    private static List<String> outcomes(int ranks, int limit, int secondsShort) throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n " + limit + " && exec \"$@\"", "sh"));
        command.addAll(ProcessRanks.quickCommand(ShortOfDescriptors.class, "" + ranks, "" + secondsShort));
        String output = ProcessRanks.run(1, Map.of(), command).getFirst();
        assertThat(output).doesNotContain("NoClassDefFoundError", "io.netty");
        return output.lines()
                .filter(line -> line.startsWith("outcome: "))
                .map(line -> line.substring("outcome: ".length()))
                .toList();
    }
}
