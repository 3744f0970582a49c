package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.Hello;
import io.jccl.system.support.Hosts;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.ScriptedRanks;
import io.jccl.system.support.SideBySide;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Connections that are reset, and hosts that vanish, under the default timeout. */
@Tag("heavy")
class NetworkFaultsTest {
    private static final String TIMEOUT = "10m";
    /** More than the kernel's buffers hold, so that some of it is in flight when the peer stops. */
    private static final String LARGE_SUM = "sum " + (4 << 20);

    @AutoClose
    private final Hosts hosts = new Hosts();

    NetworkFaultsTest() throws IOException {}

    @Test
    @SideBySide
    void resetsOfIdleControlConnectionsAreNoErrorAndADeathIsStillProved() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 0, 0)) {
            for (int round = 0; round < 3; round++) {
                assertThat(hosts.resetConnections(0)).isPositive();
                Thread.sleep(1000);
                assertThat(job.run("sum 1", 0, 1, 2)).containsOnly("size 3");
            }
            job.kill(0, 1);
            assertThat(job.run("sum 1", 2)).singleElement().asString().contains("RankFailedException", "died");
            assertThat(job.run("shrink 1", 2)).containsOnly("size 1");
        }
    }

    @Test
    @SideBySide
    void aFirewallThatRejectsForASecondIsNoErrorToRanksThatShareMemory() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 0)) {
            hosts.reject("lo");
            job.tell("sum 1", 1);
            Thread.sleep(1000);
            hosts.stopRejecting();
            job.tell("sum 1", 0);
            assertThat(job.outcomes(0, 1)).containsOnly("size 2");
        }
    }

    @Test
    @SideBySide
    void votesAndStartUpsGetThroughRepeatedResets() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 0, 0)) {
            for (int resets = 0; resets < 20; ) {
                job.tell("shrink 20", 0, 1, 2);
                for (int most = 0; most < 100 && job.isBusy(0); most++) {
                    resets += Long.signum(hosts.resetConnections(0));
                    Thread.sleep(100);
                }
                assertThat(job.outcomes(0, 1, 2)).containsOnly("size 3");
            }
        }
    }

    @Test
    @SideBySide
    void ranksThatWaitAtTheRendezvousComeBackAfterAReset() throws Exception {
        List<String> command = ProcessRanks.quickCommand(Hello.class);
        command.addAll(0, hosts.prefix(0));
        try (ProcessRanks job = new ProcessRanks()) {
            job.add(0, 2, hosts.variables(0, TIMEOUT), command);
            for (int resets = 0; resets < 3 && job.process(0).isAlive(); ) {
                Thread.sleep(1000);
                resets += Long.signum(hosts.resetConnections(0));
            }
            assertThat(job.output(0)).isEmpty();
            job.add(1, 2, hosts.variables(0, TIMEOUT), command);
            job.awaitSuccess();
        }
    }

    @Test
    @SideBySide
    void aLinkThatIsLostBetweenLivingRanksIsCalledThatAndCostsNoRank() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 1)) {
            hosts.resetConnections(1);
            assertThat(job.run("sum 1", 0, 1))
                    .allSatisfy(outcome -> assertThat(outcome)
                            .contains("lost its link", "Both ranks are alive")
                            .doesNotContain("died"));
            assertThat(job.run("shrink 1", 0, 1)).containsOnly("size 2");
            assertThat(job.run("sum 1", 0, 1)).containsOnly("size 2");
        }
    }

    @Test
    @SideBySide
    void eachSideNamesTheHostThatVanishedWithinNinetySecondsThoughDataIsInFlight() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 1, 1)) {
            assertThat(job.run(LARGE_SUM, 0, 1, 2)).containsOnly("size 3");
            job.tell(LARGE_SUM, 0, 1);
            Thread.sleep(1000);
            hosts.cable("down");
            Instant vanished = Instant.now();
            job.tell(LARGE_SUM, 2);
            Thread.sleep(Duration.ofSeconds(45));
            assertThat(job.isBusy(0) && job.isBusy(1) && job.isBusy(2))
                    .as("a shorter outage is no error")
                    .isTrue();
            assertThat(job.outcomes(0)).singleElement().asString().containsPattern("RankFailed.*ank [12] \\(");
            assertThat(job.outcomes(1, 2))
                    .allSatisfy(outcome -> assertThat(outcome).containsPattern("RankFailed.*ank 0 \\("));
            assertThat(Duration.between(vanished, Instant.now())).isLessThan(Duration.ofSeconds(90));
            assertThat(job.run("shrink 1", 1, 2)).containsOnly("size 2");
        }
    }

    @Test
    @SideBySide
    void aJvmThatIsPausedForAsLongIsNoErrorThoughDataIsInFlight() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 1)) {
            job.processes().signal(0, "STOP");
            job.tell(LARGE_SUM, 0, 1);
            Thread.sleep(Duration.ofSeconds(90));
            job.processes().signal(0, "CONT");
            assertThat(job.outcomes(0, 1)).containsOnly("size 2");
        }
    }
}
