package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.ElasticWorker;
import io.jccl.system.support.Hosts;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Workers;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two hosts, as network namespaces joined by a cable that the test pulls. Ranks 0 and 1 are on the first. */
@Tag("heavy")
@SideBySide
class PartitionTest {
    @AutoClose
    private final Hosts hosts = new Hosts();

    PartitionTest() throws IOException {}

    @Test
    void theLargerSideGoesOnWithoutRankZeroAndTheSmallerStops() throws Exception {
        try (Workers job = workers()) {
            startAndCut(job, 5);
            List<Integer> majority = List.of(2, 3, 4);
            job.awaitMembers(majority);
            assertStopped(job, List.of(0, 1), "ranks 2-4 did not answer");
            job.finish(majority);
        }
    }

    @Test
    void neitherOfTwoEqualSidesGoesOn() throws Exception {
        try (Workers job = workers()) {
            startAndCut(job, 4);
            assertStopped(job, List.of(0, 1), "ranks 2-3 did not answer");
            assertStopped(job, List.of(2, 3), "ranks 0-1 did not answer");
        }
    }

    @Test
    void aPartitionShorterThanTheTimeoutCostsNobody() throws Exception {
        try (Workers job = workers()) {
            List<Integer> all = startAndCut(job, 4);
            Thread.sleep(1000);
            hosts.cable("up");
            job.awaitProgress(0);
            job.awaitMembers(all);
            job.finish(all);
        }
    }

    private List<Integer> startAndCut(Workers job, int size) throws Exception {
        List<Integer> all = job.startJob(size);
        hosts.cable("down");
        return all;
    }

    private static void assertStopped(Workers job, List<Integer> side, String reason) throws InterruptedException {
        for (int worker : side) {
            assertThat(job.processes().awaitExit(worker)).isEqualTo(ElasticWorker.STOPPED);
            assertThat(job.processes().output(worker))
                    .containsOnlyOnce("members ")
                    .contains(reason);
        }
    }

    private Workers workers() throws IOException {
        return new Workers(rank -> hosts.variables(hostOf(rank), "5s"), rank -> hosts.prefix(hostOf(rank)));
    }

    private static int hostOf(int rank) {
        return rank < 2 ? 0 : 1;
    }
}
