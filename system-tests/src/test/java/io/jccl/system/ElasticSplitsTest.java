package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CallMismatchException;
import io.jccl.CommAbortedException;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Elastic;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.system.programs.GridWorker;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Splits of an elastic job. The timeout is an hour, so a rank that waits for it fails the test. */
class ElasticSplitsTest {
    /** Rank 3 fails in its row. Rank 2 sees that, rank 1 waits for it in a split of a split, and 0 in the parent. */
    @ParameterizedTest
    @EnumSource
    void aFailureInOneSplitFreesRanksThatWaitInOthers(Wiring wiring) {
        List<Throwable> errors = errors(4, wiring, founder -> {
            List<Communicator> made = new ArrayList<>();
            try (Elastic job = new Elastic(founder, _ -> {}, comm -> {
                made.forEach(ElasticSplitsTest::assertClosed);
                made.addFirst(comm.split(0, -comm.rank()));
                made.addFirst(made.getFirst().split(comm.rank() == 1 || comm.rank() == 2 ? 0 : 1, comm.rank()));
                made.addFirst(comm.split(comm.rank() / 2, 0));
            })) {
                List<Integer> row = job.step(comm -> {
                    if (comm.rank() == 3) {
                        made.getFirst().abort();
                    }
                    List<Integer> members = gather(made.getFirst(), founder.rank());
                    if (comm.rank() == 1 || comm.rank() == 2) {
                        made.get(1).barrier();
                    }
                    return members;
                });
                job.finish();
                assertThat(row).isEqualTo(founder.rank() == 2 ? List.of(2) : List.of(0, 1));
            } finally {
                made.forEach(ElasticSplitsTest::assertClosed);
            }
        });

        assertThat(errors.subList(0, 3)).containsOnlyNulls();
        assertThat(errors.get(3)).isInstanceOf(CommAbortedException.class);
    }

    /** Rank 0 learns of the loss in the parent, while rank 1 waits for it in a split that has lost nobody. */
    @Test
    void aSplitThatAFailedStepMadeIsFreedAndClosed() {
        List<Throwable> errors = errors(3, Wiring.SHM, founder -> {
            List<Communicator> made = new ArrayList<>();
            try (Elastic job = new Elastic(founder, _ -> {})) {
                job.step(comm -> {
                    made.forEach(ElasticSplitsTest::assertClosed);
                    made.add(comm.split(comm.rank() / 2, 0));
                    comm.barrier();
                    if (comm.rank() == 2) {
                        comm.close();
                        comm.barrier();
                    } else if (comm.rank() == 0 && comm.size() == 3) {
                        comm.receive(CommBuffer.of(new int[1]), 2);
                    }
                    return gather(made.getLast(), 0);
                });
                job.finish();
                assertThat(made).hasSize(2);
            }
        });

        assertThat(errors.subList(0, 2)).containsOnlyNulls();
    }

    @Test
    void aStepThatCatchesASplitsFailureRunsAgain() {
        assertThat(errors(2, Wiring.SHM, founder -> {
                    try (Elastic job = new Elastic(founder, _ -> {})) {
                        List<Integer> members = job.step(comm -> {
                            Communicator all = comm.split(0, 0);
                            if (comm.equals(founder) && comm.rank() == 1) {
                                all.close();
                                return List.<Integer>of();
                            }
                            try {
                                return gather(all, comm.rank());
                            } catch (RankFailedException e) {
                                return List.<Integer>of();
                            }
                        });
                        job.finish();
                        assertThat(members).containsExactly(0, 1);
                    }
                }))
                .containsOnlyNulls();
    }

    @Test
    void aMismatchInASplitEndsTheJobOnAllRanks() {
        assertThat(errors(3, Wiring.SHM, founder -> {
                    Communicator[] row = new Communicator[1];
                    try (Elastic job = new Elastic(founder, _ -> {}, comm -> row[0] = comm.split(comm.rank() / 2, 0))) {
                        job.step(comm -> {
                            row[0].allReduce(new int[1 + comm.rank()], ReduceOp.SUM);
                            return true;
                        });
                    }
                }))
                .allSatisfy(error -> assertThat(error).isInstanceOf(CallMismatchException.class));
    }

    @Test
    void growingRebuildsOnAllRanksAfterTheStateIsShared() {
        try (LocalRanks founders = start(2, Wiring.SHM)) {
            String invitation = founders.comms().getFirst().invitation();
            List<List<String>> events = Threads.results(3, who -> {
                Communicator first = who < 2
                        ? founders.comms().get(who)
                        : Wiring.SHM.builder(who).connect(invitation);
                List<String> seen = new ArrayList<>();
                List<CommBuffer> buffers = new ArrayList<>();
                Communicator[] all = new Communicator[1];
                try (Elastic job = new Elastic(first, comm -> seen.add("shared " + comm.size()), comm -> {
                    assertThat(buffers).noneMatch(old -> old.segment().scope().isAlive());
                    seen.add("rebuilt " + comm.size());
                    all[0] = comm.split(0, 0);
                    buffers.add(all[0].allocate(DataType.INT32, 1));
                })) {
                    int size = 0;
                    while (size < 3) {
                        size = job.step(_ -> gather(all[0], who).size());
                    }
                    job.finish();
                }
                return seen;
            });
            assertThat(events)
                    .allSatisfy(seen -> assertThat(seen).doesNotHaveDuplicates().endsWith("shared 3", "rebuilt 3"));
        }
    }

    @Nested
    @Tag("heavy")
    class OnProcesses {
        @SideBySide
        @Test
        void aGridGoesOnWithoutAKilledRank() throws Exception {
            try (ProcessRanks job = new ProcessRanks()) {
                startGrid(job, "1h");
                job.signal(2, "KILL");
                awaitSurvivors(job);
            }
        }

        /** Rank 1 alone times out, in its column. It waits there for rank 3, which waits for rank 2 in its row. */
        @SideBySide
        @Test
        void aGridGoesOnWithoutAFrozenRank() throws Exception {
            try (ProcessRanks job = new ProcessRanks()) {
                startGrid(job, "8s");
                job.signal(2, "STOP");
                awaitSurvivors(job);
            }
        }

        private static void startGrid(ProcessRanks job, String timeoutOfRankOne) throws Exception {
            for (int rank = 0; rank < 4; rank++) {
                job.add(
                        rank,
                        4,
                        Map.of("JCCL_TIMEOUT", rank == 1 ? timeoutOfRankOne : "1h", "JCCL_SOCKET_IFNAME", "lo"),
                        ProcessRanks.urgentCommand(GridWorker.class));
            }
            job.release(4);
            for (int rank = 0; rank < 4; rank++) {
                job.awaitOutput(rank, "in the step");
            }
        }

        private static void awaitSurvivors(ProcessRanks job) throws InterruptedException {
            for (int rank : List.of(0, 1, 3)) {
                assertThat(job.awaitExit(rank)).as(job.output(rank)).isZero();
                assertThat(job.output(rank)).contains("sum 11 of 3 ranks");
            }
        }
    }

    private static void assertClosed(Communicator split) {
        assertThatThrownBy(split::barrier).hasMessage("The communicator is closed.");
    }

    private static LocalRanks start(int size, Wiring wiring) {
        return LocalRanks.start(size, rank -> wiring.builder(rank).timeout(Duration.ofHours(1)));
    }

    private static List<Throwable> errors(int size, Wiring wiring, LocalRanks.Body body) {
        try (LocalRanks job = start(size, wiring)) {
            return job.errors(body);
        }
    }
}
