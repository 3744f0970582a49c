package io.jccl.system;

import static io.jccl.system.NetworkFaultsTest.LARGE_SUM;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.support.Hosts;
import io.jccl.system.support.ScriptedRanks;
import io.jccl.system.support.SideBySide;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The one test that sits through the library's waits at their full length. It starts first, and sleeps meanwhile. */
@Tag("heavy")
@SideBySide
@Order(1)
class VanishedHostTest {
    @Test
    void eachSideNamesTheHostThatVanishedWithinNinetySecondsThoughDataIsInFlight() throws Exception {
        try (Hosts hosts = new Hosts();
                ScriptedRanks job = new ScriptedRanks(hosts, "10m", 0, 1, 1)) {
            assertThat(job.run(LARGE_SUM, 0, 1, 2)).containsOnly("size 3");
            job.send(LARGE_SUM, 0, 1);
            Thread.sleep(1000);
            hosts.cable("down");
            Instant vanished = Instant.now();
            job.send(LARGE_SUM, 2);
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
}
