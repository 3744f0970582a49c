package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.Looper;
import io.jccl.system.programs.QuickRoot;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.MatchResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Real processes, killed and stopped by real signals. */
@Tag("heavy")
@SideBySide
class ProcessFaultsTest {
    private static final int RANKS = 4;
    private static final String FAILURE = "failed at (\\d+): ([^\\x00]*?)\nover";

    @ParameterizedTest
    @CsvSource({
        "SHM, native, 0",
        "SHM, native, 2",
        "SHM, allocated, 0",
        "SHM, allocated, 3",
        "SHM, idle, 1",
        "SOCKET, native, 0",
        "SOCKET, native, 2",
        "SOCKET, idle, 0",
        "MIXED, native, 3"
    })
    void everySurvivorNamesAKilledRankWithinTwoSeconds(Wiring wiring, String mode, int victim) throws Exception {
        try (ProcessRanks job = running(wiring, 60, rank -> mode.equals("idle") && rank != victim ? "native" : mode)) {
            long killedAt = System.currentTimeMillis();
            job.process(victim).destroyForcibly();
            for (int rank = 0; rank < RANKS; rank++) {
                if (rank != victim) {
                    MatchResult failure = job.awaitOutput(rank, FAILURE);
                    assertThat(failure.group(2))
                            .contains(
                                    "RankFailedException",
                                    "ank " + victim + " (",
                                    "pid " + job.process(victim).pid());
                    assertThat(Long.parseLong(failure.group(1)) - killedAt).isLessThan(2000);
                    assertThat(job.awaitExit(rank)).isZero();
                    assertThat(job.output(rank)).contains("Its last calls:", "allReduce(2097152 x INT32, MAX)");
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void everyRankShowsBothSidesOfAMismatch(Wiring wiring) throws Exception {
        try (ProcessRanks job = running(wiring, 60, rank -> rank == 3 ? "odd" : "native")) {
            for (int rank = 0; rank < RANKS; rank++) {
                assertThat(job.awaitOutput(rank, FAILURE).group(2))
                        .contains(
                                "CallMismatchException: Call 3 differs",
                                "2097152 x INT32",
                                "2097150 x INT32",
                                "rank 3");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void pausesWithinTheDeadlineCauseNoErrorAndNorDoesALongerOneOfAllRanks(Wiring wiring) throws Exception {
        try (ProcessRanks job = running(wiring, 5, _ -> "native")) {
            for (int paused : new int[] {0, 2}) {
                job.pause(paused, 3);
                Thread.sleep(500);
            }
            for (String signal : new String[] {"STOP", "CONT"}) {
                for (int rank = 0; rank < RANKS; rank++) {
                    job.signal(rank, signal);
                }
                Thread.sleep(signal.equals("STOP") ? 7000 : 500);
            }
            job.sendByte(0);
            assertThat(job.awaitSuccess()).containsOnly("started\nrunning\nfinished\n");
        }
    }

    @ParameterizedTest
    @CsvSource({"SHM, allocated, 0", "SOCKET, native, 2"})
    void aRankThatStaysFrozenIsNamedAtTheDeadline(Wiring wiring, String mode, int frozen) throws Exception {
        try (ProcessRanks job = running(wiring, 5, _ -> mode)) {
            job.signal(frozen, "STOP");
            for (int rank = 0; rank < RANKS; rank++) {
                if (rank != frozen) {
                    assertThat(job.awaitOutput(rank, FAILURE).group(2))
                            .contains("CommTimeoutException", "no progress for 5s")
                            .containsPattern("rank " + frozen + " \\(.*\\): does not answer");
                    assertThat(job.awaitExit(rank)).isZero();
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"SHM, close", "SHM, exit", "SOCKET, close", "SOCKET, exit", "SOCKET, unawaited"})
    void aRankThatFinishesAndExitsDoesNotBreakSlowOnes(Wiring wiring, String ending) throws Exception {
        assertThat(ProcessRanks.run(3, Map.of(), ProcessRanks.quickCommand(QuickRoot.class, wiring.name(), ending)))
                .containsOnly("");
    }

    private static ProcessRanks running(Wiring wiring, int timeoutSeconds, IntFunction<String> modes)
            throws IOException {
        ProcessRanks job = new ProcessRanks();
        try {
            synchronized (ProcessRanks.START_LOCK) {
                for (int rank = 0; rank < RANKS; rank++) {
                    job.add(
                            rank,
                            RANKS,
                            Map.of(),
                            ProcessRanks.urgentCommand(
                                    Looper.class, wiring.name(), "" + timeoutSeconds, modes.apply(rank)));
                }
                job.release(RANKS);
                for (int rank = 0; rank < RANKS; rank++) {
                    job.awaitOutput(rank, "running");
                }
            }
            return job;
        } catch (IOException | AssertionError e) {
            job.close();
            throw e;
        }
    }
}
