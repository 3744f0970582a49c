package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.Hello;
import io.jccl.system.support.Hosts;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.ScriptedRanks;
import io.jccl.system.support.SideBySide;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Connections that are reset, and JVMs that are paused, under the default timeout. */
@Tag("heavy")
@SideBySide
class NetworkFaultsTest {
    private static final String TIMEOUT = "10m";
    /** More than the kernel's buffers hold, so that some of it is in flight when the peer stops. */
    static final String LARGE_SUM = "sum " + (4 << 20);

    @AutoClose
    private final Hosts hosts = new Hosts();

    NetworkFaultsTest() throws IOException {}

    @Test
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
    void aFirewallThatRejectsForASecondIsNoErrorToRanksThatShareMemory() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 0)) {
            hosts.reject("lo");
            job.send("sum 1", 1);
            Thread.sleep(1000);
            hosts.stopRejecting();
            job.send("sum 1", 0);
            assertThat(job.outcomes(0, 1)).containsOnly("size 2");
        }
    }

    @Test
    void votesAndStartUpsGetThroughRepeatedResets() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, TIMEOUT, 0, 0, 0)) {
            for (int resets = 0; resets < 20; ) {
                job.send("shrink 20", 0, 1, 2);
                for (int most = 0; most < 100 && job.isBusy(0); most++) {
                    resets += Long.signum(hosts.resetConnections(0));
                    Thread.sleep(100);
                }
                assertThat(job.outcomes(0, 1, 2)).containsOnly("size 3");
            }
        }
    }

    @Test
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
    void aJvmThatIsPausedForLongerThanAHostMayBeSilentIsNoErrorThoughDataIsInFlight() throws Exception {
        Map<String, String> shortWaits = Map.of("JAVA_TOOL_OPTIONS", ProcessRanks.SHORT_WAITS);
        try (ScriptedRanks job = new ScriptedRanks(hosts, shortWaits, TIMEOUT, 0, 1)) {
            job.processes().signal(0, "STOP");
            job.send(LARGE_SUM, 0, 1);
            Thread.sleep(Duration.ofSeconds(90).dividedBy(ProcessRanks.WAIT_DIVISOR));
            job.processes().signal(0, "CONT");
            assertThat(job.outcomes(0, 1)).containsOnly("size 2");
        }
    }
}
