package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommAbortedException;
import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.Communicator;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that another thread ends. The jobs' timeout is a minute, so none of these can pass by waiting for it. */
class AbortTest {
    /** A thread that waits in an all-reduce which the other rank never makes. */
    private record Blocked(Thread thread, CompletableFuture<Boolean> keptInterrupt, CompletableFuture<Void> call) {
        static Blocked in(Communicator comm) {
            CompletableFuture<Void> call = new CompletableFuture<>();
            CompletableFuture<Boolean> keptInterrupt = new CompletableFuture<>();
            Thread thread = Thread.ofPlatform().daemon().start(() -> {
                try {
                    comm.allReduce(new int[100_000], ReduceOp.SUM);
                    call.complete(null);
                } catch (RuntimeException e) {
                    call.completeExceptionally(e);
                }
                keptInterrupt.complete(Thread.currentThread().isInterrupted());
            });
            Eventually.holds("the call waits", thread::getState, () -> thread.getState() == Thread.State.TIMED_WAITING);
            return new Blocked(thread, keptInterrupt, call);
        }

        void assertEndsWith(Class<? extends CommException> type) {
            assertFails(call, type);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void twoBusyCommunicatorsAbortInEitherOrder(int first) {
        try (LocalRanks a = LocalRanks.start(3, Wiring.SHM);
                LocalRanks b = LocalRanks.start(2, Wiring.SOCKET)) {
            List<Communicator> comms = List.of(a.comms().get(1), b.comms().get(0));
            List<Blocked> blocked = comms.stream().map(Blocked::in).toList();

            comms.get(first).abort();
            blocked.get(first).assertEndsWith(CommAbortedException.class);
            assertThat(blocked.get(1 - first).call()).isNotDone();
            for (Communicator comm : List.of(comms.get(1 - first), comms.get(0), comms.get(1))) {
                comm.abort();
            }
            blocked.get(1 - first).assertEndsWith(CommAbortedException.class);
            assertThatThrownBy(a.comms().get(2)::barrier)
                    .isInstanceOf(RankFailedException.class)
                    .hasMessageContainingAll("Rank 1", "aborted");
            a.close();
            comms.getFirst().abort();
        }
    }

    @ParameterizedTest
    @EnumSource
    void anInterruptEndsTheCallAndTheNextJobWorks(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(3, wiring)) {
            Blocked blocked = Blocked.in(job.comms().get(2));
            Blocked bystander = Blocked.in(job.comms().get(1));
            blocked.thread().interrupt();
            blocked.assertEndsWith(CommAbortedException.class);
            bystander.assertEndsWith(RankFailedException.class);
            assertThat(blocked.keptInterrupt().join()).isTrue();
            Thread.currentThread().interrupt();
        }
        assertThat(Thread.interrupted()).as("closing keeps the interrupt").isTrue();
        LocalRanks.runOnce(
                3, wiring, comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1, 2));
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void closingFromAnotherThreadEndsABlockedCall(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(2, wiring)) {
            Blocked blocked = Blocked.in(job.comms().get(0));
            job.comms().get(0).close();
            blocked.assertEndsWith(CommAbortedException.class);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void pendingFuturesFailWhenAPeerLeaves(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(2, wiring)) {
            Communicator comm = job.comms().get(1);
            List<CompletableFuture<Void>> pending =
                    List.of(comm.async(calls -> calls.barrier()), comm.async(calls -> calls.barrier()));
            job.comms().get(0).close();
            pending.forEach(future -> assertFails(future, RankFailedException.class));
        }
    }

    @Test
    void aRankThatLeftIsFoundEvenAfterRankZeroHasGone() {
        try (LocalRanks job = LocalRanks.start(4, Wiring.SHM)) {
            job.comms().get(0).close();
            job.comms().get(3).close();
            assertThat(job.errors(comm -> comm.receive(CommBuffer.of(new int[1]), comm.rank() + 1))
                            .subList(1, 3))
                    .allSatisfy(error -> assertThat(error)
                            .isInstanceOfSatisfying(
                                    RankFailedException.class,
                                    e -> assertThat(e.rank()).isEqualTo(3)));
        }
    }

    @Test
    void nineJobsRunSideBySideInOneJvm() {
        Threads.results(9, job -> {
            LocalRanks.runOnce(2, Wiring.values()[job % 3], comm -> {
                for (int call = 0; call < 200; call++) {
                    assertThat(gather(comm, job * call + comm.rank())).containsExactly(job * call, job * call + 1);
                }
            });
            return true;
        });
    }

    private static void assertFails(CompletableFuture<?> future, Class<? extends CommException> type) {
        assertThatThrownBy(() -> future.get(20, TimeUnit.SECONDS))
                .isInstanceOf(ExecutionException.class)
                .hasCauseInstanceOf(type);
    }
}
