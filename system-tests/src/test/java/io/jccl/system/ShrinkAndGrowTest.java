package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommAbortedException;
import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Elastic;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.SetupException;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Changes of membership among threads, where a test can place each event exactly. */
class ShrinkAndGrowTest {
    @ParameterizedTest
    @CsvSource({"SHM, 0", "SOCKET, 0", "MIXED, 2", "SHM, 4"})
    void survivorsKeepTheirOrderAndTheirBuffers(Wiring wiring, int leaver) {
        LocalRanks.runOnce(5, wiring, comm -> {
            if (comm.rank() == leaver) {
                comm.close();
                return;
            }
            CommBuffer kept = comm.allocate(DataType.INT32, 10_000);
            kept.segment().fill((byte) 1);
            assertThatThrownBy(comm::barrier)
                    .isInstanceOfSatisfying(
                            RankFailedException.class, e -> assertThat(e.rank()).isEqualTo(leaver));
            try (Communicator rest = comm.shrink()) {
                assertThat(gather(rest, comm.rank()))
                        .isEqualTo(IntStream.range(0, 5)
                                .filter(rank -> rank != leaver)
                                .boxed()
                                .toList());
                rest.allReduce(kept, ReduceOp.SUM);
                assertThat(kept.segment().toArray(ValueLayout.JAVA_BYTE)).containsOnly(4);
                assertThatThrownBy(comm::barrier).hasMessageContaining("has been replaced");
                comm.abort();
                comm.close();
                rest.allReduce(kept, ReduceOp.MAX);
                rest.free(kept);
                assertThat(kept.segment().scope().isAlive()).isFalse();
            }
        });
    }

    @Test
    void theLastRankGoesOnAloneWhenTheOtherIsProvablyGone() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            job.comms().get(0).close();
            try (Communicator alone = job.comms().get(1).shrink()) {
                assertThat(gather(alone, 7)).containsExactly(7);
            }
        }
    }

    @Test
    void theLastThreadGoesOnAloneThoughMostOfTheOthersNeverSpokeToIt() {
        try (LocalRanks job = LocalRanks.start(5, Wiring.SHM)) {
            job.comms().subList(0, 4).forEach(Communicator::close);
            try (Communicator alone = job.comms().get(4).shrink()) {
                assertThat(gather(alone, 7)).containsExactly(7);
            }
        }
    }

    @Test
    void aRankThatShrinksFreesThoseStillInACallAndNobodyIsLost() {
        LocalRanks.runOnce(3, Wiring.SHM, comm -> {
            if (comm.rank() != 1) {
                assertThatThrownBy(comm::barrier).hasMessageContainingAll("Rank 1", "shrink()");
            }
            try (Communicator same = comm.shrink()) {
                assertThat(gather(same, comm.rank())).containsExactly(0, 1, 2);
            }
        });
    }

    @SideBySide
    @Test
    void aRankThatIsAbsentPastTheDeadlineIsLeftOutAndToldSo() {
        CountDownLatch othersGoneOn = new CountDownLatch(2);
        CountDownLatch told = new CountDownLatch(1);
        try (LocalRanks job =
                LocalRanks.start(3, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(2)))) {
            job.run(comm -> {
                if (comm.rank() == 0) {
                    assertThat(othersGoneOn.await(60, TimeUnit.SECONDS)).isTrue();
                    assertThatThrownBy(comm::shrink)
                            .isInstanceOf(RankFailedException.class)
                            .hasMessageContaining("gone on without it");
                    told.countDown();
                    return;
                }
                assertThatThrownBy(comm::barrier).isInstanceOf(CommTimeoutException.class);
                try (Communicator rest = comm.shrink()) {
                    othersGoneOn.countDown();
                    assertThat(told.await(60, TimeUnit.SECONDS)).isTrue();
                    assertThat(gather(rest, comm.rank())).containsExactly(1, 2);
                }
            });
        }
    }

    @SideBySide
    @Test
    void halfTheRanksCannotGoOnWhileTheOthersMayBeAlive() {
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(2)))) {
            assertThatThrownBy(job.comms().get(0)::shrink)
                    .isInstanceOf(CommTimeoutException.class)
                    .hasMessageContaining("rank 1 did not answer");
        }
    }

    @Test
    void abortEndsAShrink() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            Communicator comm = job.comms().get(0);
            CompletableFuture<Communicator> shrinking =
                    CompletableFuture.supplyAsync(comm::shrink, Thread::startVirtualThread);
            assertThatThrownBy(job.comms().get(1)::barrier).hasMessageContaining("shrink()");
            comm.abort();
            assertThatThrownBy(() -> shrinking.get(20, TimeUnit.SECONDS))
                    .hasCauseInstanceOf(CommAbortedException.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void growAdmitsNewcomersAsTheHighestRanks(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(2, wiring)) {
            job.run(comm -> assertThat(comm.grow()).isSameAs(comm));
            String invitation = job.comms().get(1).invitation();
            List<List<Integer>> seen = Threads.results(4, who -> {
                Communicator comm =
                        who < 2 ? job.comms().get(who) : wiring.builder(who).connect(invitation);
                while (comm.size() < 4) {
                    comm = comm.grow();
                }
                try (Communicator all = comm) {
                    return gather(all, who);
                }
            });
            assertThat(seen).containsOnly(seen.getFirst());
            assertThat(seen.getFirst()).startsWith(0, 1).containsExactlyInAnyOrder(0, 1, 2, 3);
        }
    }

    @Test
    void aNewcomerThatCannotJoinSaysWhyAndHarmsNobody() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            String invitation = job.comms().get(0).invitation();
            assertThatThrownBy(() -> Wiring.SOCKET.builder(2).connect(invitation))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("JCCL_TRANSPORT=shm", "JCCL_TRANSPORT=socket");
            assertThatThrownBy(() -> Wiring.SHM.builder(2).connect(invitation.substring(0, 60)))
                    .hasMessageContaining("damaged");
            assertThatThrownBy(() -> Wiring.SHM
                            .builder(2)
                            .timeout(Duration.ofMillis(500))
                            .connect(invitation))
                    .isInstanceOf(CommTimeoutException.class)
                    .hasMessageContaining("grow()");
            job.run(comm -> assertThat(comm.grow()).isSameAs(comm));
        }
    }

    @Test
    void aNewcomerThatNoTransportReachesIsTurnedAway(@TempDir Path otherFolder) {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            String invitation = job.comms().get(0).invitation();
            List<Throwable> errors = Threads.errors(3, who -> {
                if (who == 2) {
                    return Wiring.SHM.builder(who).shmDirectory(otherFolder).connect(invitation);
                }
                Communicator next = job.comms().get(who);
                while (next.equals(job.comms().get(who))) {
                    next = next.grow();
                }
                try (Communicator same = next) {
                    return assertThat(gather(same, who)).containsExactly(0, 1);
                }
            });
            assertThat(errors.subList(0, 2)).containsOnlyNulls();
            assertThat(errors.get(2)).isInstanceOf(SetupException.class).hasMessageContaining("JCCL_SHM_DIR");
        }
    }

    @SideBySide
    @Test
    void aMinorityThatLostSightOfTheOthersDoesNotGoOnWhenTheyHaveExited() {
        try (LocalRanks job =
                LocalRanks.start(3, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(2)))) {
            Communicator last = job.comms().get(2);
            assertThatThrownBy(last::barrier)
                    .isInstanceOfSatisfying(
                            CommTimeoutException.class,
                            e -> assertThat(e.suspects()).containsExactly(0, 1));
            job.comms().get(0).close();
            job.comms().get(1).close();
            assertThatThrownBy(last::shrink).hasMessageContainingAll("Fewer than half", "ranks 0-1 fell silent");
        }
    }

    @Test
    void aJobDoesNotGoOnFromAStateThatWasNeverShared() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            job.comms().get(0).close();
            assertThatThrownBy(() -> new Elastic(job.comms().get(1), _ -> {}))
                    .hasMessageContaining("lost before they had passed it on");
        }
    }

    @Test
    void aStepThatFinishedOnlyOnSomeRanksIsRepeatedOnAll() {
        LocalRanks.runOnce(3, Wiring.SHM, founder -> {
            int[] attempts = {0};
            try (Elastic job = new Elastic(founder, _ -> {})) {
                List<Integer> result = job.step(comm -> {
                    List<Integer> all = gather(comm, founder.rank());
                    if (founder.rank() == 1) {
                        comm.close();
                    }
                    attempts[0]++;
                    return all;
                });
                job.finish();
                assertThat(result).containsExactly(0, 2);
                assertThat(attempts).containsExactly(2);
            } catch (CommAbortedException closed) {
                assertThat(founder.rank()).isEqualTo(1);
            }
        });
    }

    @Test
    void aStepThatAlwaysFailsIsNotRepeatedForEver() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            assertThat(job.errors(founder -> {
                        try (Elastic elastic = new Elastic(founder, _ -> {})) {
                            elastic.step(comm -> {
                                throw new CommTimeoutException("again");
                            });
                        }
                    }))
                    .allSatisfy(error -> assertThat(error).isInstanceOf(CommException.class))
                    .anySatisfy(error -> assertThat(error).hasMessage("again"));
        }
    }
}
