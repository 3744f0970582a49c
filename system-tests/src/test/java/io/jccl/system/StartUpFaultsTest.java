package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommAbortedException;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.SetupException;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Start-up at a fixed address that rank 0 serves. */
class StartUpFaultsTest {
    private ProcessRanks port;

    @BeforeEach
    void reservePort() throws IOException {
        port = new ProcessRanks();
    }

    @AfterEach
    void freePort() throws IOException {
        port.close();
    }

    @Test
    void theDeadlineListsWhoIsMissing() {
        int[] ranks = {0, 1, 3};
        assertThat(Threads.errors(
                        3,
                        i -> builderOf(ranks[i], 5)
                                .timeout(Duration.ofSeconds(2))
                                .connect()))
                .allSatisfy(error -> assertThat(error)
                        .isInstanceOf(CommTimeoutException.class)
                        .hasMessageContaining("ranks 2, 4 did not join"));
    }

    @Test
    void aMissingRankZeroIsNamed() {
        assertThatThrownBy(() -> builderOf(1, 2).timeout(Duration.ofMillis(300)).connect())
                .isInstanceOf(CommTimeoutException.class)
                .hasMessageContainingAll(port.rendezvous(), "rank 0");
    }

    @Test
    void aRankThatIsClaimedTwiceFailsAtOnce() {
        assertThat(Threads.errors(3, i -> builderOf(Math.min(i, 1), 4).connect()))
                .allSatisfy(error -> assertThat(error)
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining("Rank 1 is claimed twice"));
    }

    @Test
    void sizesThatConflictFailAtOnce() {
        assertThat(Threads.errors(2, rank -> builderOf(rank, 4 + rank).connect()))
                .allSatisfy(error -> assertThat(error)
                        .isInstanceOf(SetupException.class)
                        .hasMessageContainingAll("JCCL_WORLD_SIZE", "says 4", "says 5"));
    }

    @Test
    void aBusyPortIsNamedAtOnce() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + taken.getLocalPort();
            assertThatThrownBy(() -> builderOf(0, 2).rendezvous(address).connect())
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll(address, "in use");
        }
    }

    @Test
    void anInterruptEndsTheWait() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> builderOf(0, 2).connect()).isInstanceOf(CommAbortedException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void twoHundredJobsInARowUseOnePort() {
        Threads.results(2, rank -> {
            for (int job = 0; job < 200; job++) {
                try (Communicator comm = builderOf(rank, 2).connect()) {
                    assertThat(gather(comm, job + rank)).containsExactly(job, job + 1);
                }
            }
            return true;
        });
    }

    @Test
    void twentyJobsStartAtOnce() {
        List<LocalRanks> jobs = Threads.results(20, _ -> LocalRanks.start(2, Wiring.MIXED));
        for (LocalRanks job : jobs) {
            try (job) {
                job.run(comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1));
            }
        }
    }

    private CommunicatorBuilder builderOf(int rank, int size) {
        return Wiring.SHM
                .builder(rank)
                .rank(rank)
                .size(size)
                .rendezvous(port.rendezvous())
                .secret("a test of start-up");
    }
}
