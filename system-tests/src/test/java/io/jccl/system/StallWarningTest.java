package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.SideBySide;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("heavy")
class StallWarningTest {
    /** Rank 1 is late for its second call. */
    public static final class LateRank {
        private LateRank() {}

        public static void main(String[] arguments) throws InterruptedException {
            try (Communicator comm = Communicator.fromEnvironment()) {
                comm.barrier();
                Thread.sleep(Duration.ofSeconds(64L * comm.rank()));
                comm.allReduce(new float[3], ReduceOp.SUM);
            }
        }
    }

    @SideBySide
    @ParameterizedTest
    @CsvSource({"0, The rendezvous has waited 1m for rank 1 to join", "1, has waited 1m for the rendezvous at 127.0.0.1"
    })
    void aStartUpThatWaitsAMinuteSaysForWhom(int present, String warning) throws Exception {
        try (ProcessRanks job = new ProcessRanks()) {
            job.add(present, 2, Map.of("JCCL_TIMEOUT", "66s"), ProcessRanks.quickCommand(LateRank.class));
            assertThat(job.awaitExit(0)).isNotZero();
            assertThat(job.output(0)).containsOnlyOnce(warning).contains("Start-up timed out");
        }
    }

    @SideBySide
    @Test
    void aStallOfAMinuteIsLoggedOnceWithTheAwaitedRankAndItsCall() throws Exception {
        List<String> outputs =
                ProcessRanks.run(2, Map.of("JCCL_TIMEOUT", "10m"), ProcessRanks.quickCommand(LateRank.class));
        assertThat(outputs.getFirst())
                .containsOnlyOnce("has waited 1m in call 2, allReduce(3 x FLOAT32, SUM), waiting for rank 1")
                .containsPattern("rank 1 \\(.*\\): in no call since call 1, barrier\\(\\)");
        assertThat(outputs.getLast()).isEmpty();
    }
}
