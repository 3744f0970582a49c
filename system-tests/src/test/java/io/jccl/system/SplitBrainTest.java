package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.support.Hosts;
import io.jccl.system.support.ScriptedRanks;
import io.jccl.system.support.SideBySide;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What proves a death, and what only looks like one. Most jobs have a timeout longer than any test may take. */
@Tag("heavy")
@SideBySide
class SplitBrainTest {
    @AutoClose
    private final Hosts hosts = new Hosts();

    SplitBrainTest() throws IOException {}

    @Test
    void behindAFirewallThatResetsOnlyTheLargerSideGoesOn() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "10m", 0, 1, 1)) {
            hosts.reject("cable");
            assertThat(job.run("sum 1", 0, 1, 2)).allMatch(outcome -> outcome.contains("RankFailedException"));
            job.send("shrink 1", 0, 1, 2);
            assertThat(job.outcomes(0)).singleElement().asString().contains("ranks 1-2 did not answer");
            assertThat(job.outcomes(1, 2)).containsOnly("size 2");
            assertThat(job.run("sum 1", 1, 2)).containsOnly("size 2");
        }
    }

    @Test
    void behindAFirewallThatResetsNeitherOfTwoEqualSidesGoesOn() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "10m", 0, 0, 1, 1)) {
            hosts.reject("cable");
            assertThat(job.run("shrink 1", 0, 1, 2, 3)).allMatch(outcome -> outcome.contains("may be alive"));
        }
    }

    @Test
    void aFirewallWithinOneHostDoesNotSplitAJobEither() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "10m", 0, 0)) {
            hosts.reject("lo");
            assertThat(job.run("shrink 1", 0, 1)).allMatch(outcome -> outcome.contains("may be alive"));
        }
    }

    @Test
    void oneRankGoesOnWhenAllOthersAreKilledAtOnceWithMessagesUnread() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "10m", 0, 0, 0, 1)) {
            for (int rank = 0; rank < 3; rank++) {
                job.processes().signal(rank, "STOP");
            }
            job.send("sum 1", 3);
            // The waiting rank asks the others what they are doing, so that their deaths reset those connections.
            Thread.sleep(1000);
            job.kill(0, 1, 2);
            assertThat(job.outcomes(3)).singleElement().asString().contains("RankFailedException");
            assertThat(job.run("shrink 1", 3)).containsOnly("size 1");
        }
    }

    @Test
    void aRankThatWasFrozenPastTheTimeoutAndThenKilledIsLeftBehindByAMinority() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "5s", 0, 1, 1)) {
            job.processes().signal(1, "STOP");
            job.processes().signal(2, "STOP");
            assertThat(job.run("sum 1", 0)).singleElement().asString().contains("CommTimeoutException");
            job.kill(1, 2);
            assertThat(job.run("shrink 1", 0)).containsOnly("size 1");
        }
    }

    /** The others' kernel delivers their last messages if the cable is back within some minutes, and not otherwise. */
    @ParameterizedTest
    @CsvSource({"false, gone on without it", "true, ranks 0-1 did not answer"})
    void aRankThatWasCutOffUnawaresDoesNotGoOnAfterTheOthersHaveFinished(boolean forgotten, String reason)
            throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, "5s", 0, 0, 1)) {
            hosts.cable("down");
            if (forgotten) {
                hosts.resetConnections(0);
            }
            assertThat(job.run("shrink 1", 0, 1)).containsOnly("size 2");
            job.send("exit", 0, 1);
            assertThat(job.processes().awaitExit(0)).isZero();
            assertThat(job.processes().awaitExit(1)).isZero();
            hosts.cable("up");
            assertThat(job.run("sum 1", 2)).singleElement().asString().contains("Exception");
            assertThat(job.run("shrink 1", 2)).singleElement().asString().contains(reason);
        }
    }
}
