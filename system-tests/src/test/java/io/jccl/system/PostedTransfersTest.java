package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommAbortedException;
import io.jccl.CommBuffer;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Asynchronous sends and receives, beside other calls. */
class PostedTransfersTest {
    /** More than a rank may send before it is asked for. */
    private static final int LONG = 400_000;

    @ParameterizedTest
    @EnumSource
    void aReceiveMayBePostedBeforeTheSendThatThePeerWaitsFor(Wiring wiring) {
        LocalRanks.runOnce(3, wiring, comm -> {
            int previous = (comm.rank() + 2) % 3;
            for (int count : new int[] {1, 5000, LONG}) {
                int[] received = new int[count];
                CompletableFuture<Void> arrived = comm.async(calls -> calls.receive(CommBuffer.of(received), previous));
                comm.send(CommBuffer.of(ramp(count, comm.rank())), (comm.rank() + 1) % 3);
                arrived.join();
                assertThat(Arrays.mismatch(received, ramp(count, previous))).isEqualTo(-1);
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void aStandingReceiveHoldsUpNoCollective(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            int[] stop = {0};
            CompletableFuture<Void> standing = comm.async(calls -> calls.receive(CommBuffer.of(stop), 1 - comm.rank()));
            for (int step = 0; step < 100; step++) {
                int[] sum = {step};
                comm.allReduce(sum, ReduceOp.SUM);
                comm.async(calls -> calls.allReduce(sum, ReduceOp.SUM)).join();
                assertThat(sum).containsExactly(4 * step);
            }
            assertThat(standing).isNotDone();
            comm.barrier();
            comm.send(CommBuffer.of(new int[] {7}), 1 - comm.rank());
            standing.join();
            assertThat(stop).containsExactly(7);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void aTransferOvertakesAnAsynchronousCollectiveThatWaitsForIt(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            int[] values = comm.rank() == 0 ? ramp(LONG, 5) : new int[LONG];
            if (comm.rank() == 0) {
                CompletableFuture<Void> barrier = comm.async(calls -> calls.barrier());
                comm.async(calls -> calls.send(CommBuffer.of(values), 1)).join();
                barrier.join();
            } else {
                comm.receive(CommBuffer.of(values), 0);
                comm.barrier();
                assertThat(Arrays.mismatch(values, ramp(LONG, 5))).isEqualTo(-1);
            }
        });
    }

    @Test
    void callsOnOneBufferKeepTheirOrder() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            int[] values = {0};
            CommBuffer buffer = CommBuffer.of(values);
            if (comm.rank() == 0) {
                CommBuffer readOnly =
                        CommBuffer.of(MemorySegment.ofArray(values).asReadOnly(), DataType.INT32);
                var _ = comm.async(calls -> calls.receive(buffer, 1));
                var _ = comm.async(calls -> calls.send(readOnly, 1));
                var _ = comm.async(calls -> calls.allReduce(values, ReduceOp.SUM));
                var _ = comm.async(calls -> calls.send(buffer, 1));
                var _ = comm.async(calls -> calls.receive(buffer, 1));
                int[] copy = {0};
                comm.copy(buffer, CommBuffer.of(copy));
                assertThat(copy).containsExactly(9);
            } else {
                Thread.sleep(50);
                comm.send(CommBuffer.of(new int[] {3}), 0);
                comm.receive(buffer, 0);
                assertThat(values).containsExactly(3);
                comm.allReduce(new int[] {4}, ReduceOp.SUM);
                comm.receive(buffer, 0);
                assertThat(values).containsExactly(7);
                Thread.sleep(50);
                comm.send(CommBuffer.of(new int[] {9}), 0);
            }
        });
    }

    @Test
    void freeWaitsForATransferOfItsBuffer() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            CommBuffer buffer = comm.allocate(DataType.INT32, LONG);
            if (comm.rank() == 0) {
                buffer.segment().setAtIndex(ValueLayout.JAVA_INT, LONG - 1, 7);
                CompletableFuture<Void> sent = comm.async(calls -> calls.send(buffer, 1));
                comm.free(buffer);
                sent.join();
            } else {
                Thread.sleep(50);
                comm.receive(buffer, 0);
                assertThat(buffer.segment().getAtIndex(ValueLayout.JAVA_INT, LONG - 1))
                        .isEqualTo(7);
            }
        });
    }

    @Test
    void aChainedActionRunsWhileACollectiveWaitsForWhatItSends() {
        LocalRanks.runOnce(2, Wiring.SOCKET, comm -> {
            CommBuffer token = CommBuffer.of(new int[1]);
            if (comm.rank() == 0) {
                CompletableFuture<Void> echoed = comm.async(calls -> calls.receive(token, 1))
                        .thenCompose(_ -> comm.async(calls -> calls.send(token, 1)));
                comm.barrier();
                echoed.join();
            } else {
                int[] echo = {0};
                Thread.sleep(50);
                comm.send(CommBuffer.of(new int[] {8}), 0);
                comm.receive(CommBuffer.of(echo), 0);
                comm.barrier();
                assertThat(echo).containsExactly(8);
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void shortSendsMayRunAheadOfAPeerThatWaitsInACollective(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            for (int i = 0; i < 8 && comm.rank() == 1; i++) {
                comm.send(CommBuffer.of(ramp(100 + i, i)), 0);
            }
            comm.barrier();
            for (int i = 0; i < 8 && comm.rank() == 0; i++) {
                int[] received = new int[100 + i];
                comm.receive(CommBuffer.of(received), 1);
                assertThat(received).isEqualTo(ramp(100 + i, i));
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void whatARankSentBeforeItLeftStillArrives(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            int[] received = new int[1000];
            for (int i = 0; i < 1000; i++) {
                if (comm.rank() == 0) {
                    comm.send(CommBuffer.of(ramp(1000, i)), 1);
                } else {
                    Thread.sleep(i == 998 ? 300 : 0);
                    comm.receive(CommBuffer.of(received), 0);
                    assertThat(received).isEqualTo(ramp(1000, i));
                }
            }
            comm.close();
        });
    }

    @Test
    void aCancelledReceiveLeavesItsMessageToTheNext() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            int[] first = {0};
            CompletableFuture<Void> standing =
                    comm.async(calls -> calls.receive(CommBuffer.of(first), 1 - comm.rank()));
            assertThat(standing.cancel(false)).isTrue();
            assertThat(standing).isCancelled();
            comm.barrier();
            int[] second = {0};
            comm.send(CommBuffer.of(new int[] {4}), 1 - comm.rank());
            comm.receive(CommBuffer.of(second), 1 - comm.rank());
            assertThat(new int[] {first[0], second[0]}).containsExactly(0, 4);
            comm.async(calls -> calls.receive(CommBuffer.of(first), 1 - comm.rank()))
                    .cancel(false);
            comm.synchronize();
        });
    }

    @SideBySide
    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void aStandingReceiveFromARankThatLeavesDoesNoHarmUntilItIsAwaited(Wiring wiring) throws InterruptedException {
        try (LocalRanks job = LocalRanks.start(3, wiring)) {
            Communicator comm = job.comms().get(1);
            CompletableFuture<Void> standing = comm.async(calls -> calls.receive(CommBuffer.of(new int[1]), 2));
            job.comms().get(2).close();
            Thread.sleep(600);
            CompletableFuture<Void> sent = comm.async(calls -> calls.send(CommBuffer.of(new int[1]), 0));
            job.comms().getFirst().receive(CommBuffer.of(new int[1]), 1);
            sent.join();
            assertThatThrownBy(standing::join)
                    .cause()
                    .isInstanceOf(RankFailedException.class)
                    .hasMessageContainingAll("Rank 2", "left the job", "receive(1 x INT32, from rank 2)");
        }
    }

    @Test
    void aCollectiveInAnActionIsRefusedOnceALaterOneHasRun() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            List<Throwable> errors = job.errors(comm -> {
                CommBuffer token = CommBuffer.of(new int[1]);
                if (comm.rank() == 0) {
                    CompletableFuture<Void> first = comm.async(calls -> calls.receive(token, 1))
                            .thenRun(() -> comm.allReduce(new int[1], ReduceOp.SUM));
                    comm.allReduce(new int[1], ReduceOp.SUM);
                    first.join();
                } else {
                    comm.allReduce(new int[1], ReduceOp.SUM);
                    comm.send(token, 0);
                    comm.allReduce(new int[1], ReduceOp.SUM);
                }
            });
            assertThat(errors).allSatisfy(error -> assertThat(error).hasMessageContaining("has run first"));
        }
    }

    @Test
    void actionsAndListenersMaySendWhileTheirRankWaitsForTheAnswer() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            CommBuffer token = CommBuffer.of(new int[1]);
            if (comm.rank() == 1) {
                for (int round = 0; round < 3; round++) {
                    Thread.sleep(50);
                    comm.send(token, 0);
                    comm.receive(token, 0);
                    if (round == 0) {
                        comm.tagged(1).send(token, 0);
                    }
                }
                return;
            }
            CompletableFuture<Void> replied =
                    comm.async(calls -> calls.receive(token, 1)).thenRun(() -> comm.send(token, 1));
            comm.tagged(1).receive(CommBuffer.of(new int[1]), 1);
            replied.join();
            List<CompletableFuture<Void>> served = IntStream.range(0, 2)
                    .mapToObj(_ -> comm.async(
                            calls -> calls.receiveAny(CommBuffer.of(new int[1]), source -> comm.send(token, source))))
                    .toList();
            comm.synchronize();
            served.forEach(CompletableFuture::join);
        });
    }

    @SideBySide
    @Test
    void otherTrafficDoesNotPutOffTheDeadlineOfACall() {
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(2)))) {
            assertThat(job.errors(comm -> {
                        for (int beat = 0; beat < 600; beat++) {
                            CommBuffer value = CommBuffer.of(new int[1]);
                            if (comm.rank() == 0) {
                                var _ = comm.async(calls -> calls.receive(value, 1));
                            } else {
                                Thread.sleep(50);
                                comm.send(value, 0);
                            }
                        }
                        comm.barrier();
                    }))
                    .hasOnlyElementsOfType(CommTimeoutException.class);
        }
    }

    @Test
    void noCallGoesOnWithABufferThatWasNeverFilled() {
        List<BiConsumer<Communicator, CommBuffer>> uses = List.of(
                (comm, _) -> comm.synchronize(),
                (comm, buffer) -> comm.copy(buffer, CommBuffer.of(new int[1])),
                (comm, buffer) -> comm.send(buffer, 0));
        Threads.results(uses.size(), use -> {
            try (LocalRanks job = LocalRanks.start(3, Wiring.SHM)) {
                Communicator comm = job.comms().get(1);
                CommBuffer buffer = CommBuffer.of(new int[1]);
                var _ = comm.async(calls -> calls.receive(buffer, 2));
                job.comms().get(2).close();
                Thread.sleep(600);
                return assertThatThrownBy(() -> uses.get(use).accept(comm, buffer))
                        .isInstanceOf(RankFailedException.class)
                        .hasMessageContaining("Rank 2");
            }
        });
    }

    @Test
    void closingWithAStandingReceiveHarmsNoOtherRank() {
        try (LocalRanks job = LocalRanks.start(3, Wiring.SOCKET)) {
            CompletableFuture<Void> standing =
                    job.comms().get(1).async(calls -> calls.receive(CommBuffer.of(new int[1]), 2));
            job.comms().get(2).close();
            job.comms().get(1).close();
            assertThat(standing).isCompletedExceptionally();
            job.comms().getFirst().checkError();
        }
    }

    @Test
    void allPostedTransfersFailWithTheJob() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            Communicator comm = job.comms().getFirst();
            List<CompletableFuture<Void>> futures = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                futures.add(comm.async(calls -> calls.send(CommBuffer.of(new int[LONG]), 1)));
                futures.add(comm.async(calls -> calls.receive(CommBuffer.of(new int[1]), 1)));
            }
            comm.abort();
            futures.add(comm.async(calls -> calls.receive(CommBuffer.of(new int[1]), 1)));
            assertThat(futures)
                    .allSatisfy(future -> assertThatThrownBy(() -> future.get(60, TimeUnit.SECONDS))
                            .hasCauseInstanceOf(CommAbortedException.class));
        }
    }

    @SideBySide
    @Test
    void theDeadlineRunsOnlyWhileSomebodyWaits() throws InterruptedException {
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(1)))) {
            CompletableFuture<Void> standing =
                    job.comms().getFirst().async(calls -> calls.receive(CommBuffer.of(new int[1]), 1));
            Thread.sleep(1500);
            assertThat(standing).isNotDone();
            assertThatThrownBy(
                            CompletableFuture.allOf(standing, new CompletableFuture<>().completeAsync(() -> 1))::join)
                    .cause()
                    .isInstanceOf(CommTimeoutException.class)
                    .hasMessageContainingAll("in receive(1 x INT32, from rank 1), waiting for rank 1", "in no call");
        }
    }

    private static int[] ramp(int count, int first) {
        return IntStream.range(first, first + count).toArray();
    }
}
