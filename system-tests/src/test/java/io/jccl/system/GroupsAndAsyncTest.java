package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GroupsAndAsyncTest {
    private static final int INTS_IN_64_MIB = 16 << 20;

    @ParameterizedTest
    @EnumSource
    void messagesBetweenTwoRanksArriveInOrder(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            for (int count : new int[] {0, 1, 1023, 1024, 1025, 50_000, 0, 3}) {
                if (comm.rank() == 1) {
                    comm.send(CommBuffer.of(ramp(count, count)), 0);
                } else {
                    int[] received = new int[count];
                    comm.receive(CommBuffer.of(received), 1);
                    assertThat(received).isEqualTo(ramp(count, count));
                }
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void bothSidesMaySendFirstInAGroup(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            int peer = 1 - comm.rank();
            int[] received = new int[INTS_IN_64_MIB];
            comm.group(calls -> {
                calls.send(CommBuffer.of(ramp(INTS_IN_64_MIB, comm.rank())), peer);
                calls.receive(CommBuffer.of(received), peer);
            });
            assertThat(Arrays.mismatch(received, ramp(INTS_IN_64_MIB, peer))).isEqualTo(-1);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aGroupMixesCollectivesWithTransfersInAnyOrder(Wiring wiring) {
        LocalRanks.runOnce(3, wiring, comm -> {
            int[][] received = new int[2 * comm.size()][30_000];
            int[] sum = ramp(30_000, comm.rank());
            comm.group(calls -> {
                if (comm.rank() == 0) {
                    calls.allReduce(sum, ReduceOp.SUM);
                }
                for (int i = 0; i < received.length; i++) {
                    calls.send(CommBuffer.of(ramp(30_000, 10 * comm.rank() + i % 2)), i / 2);
                }
                for (int i = 0; i < received.length; i++) {
                    calls.receive(CommBuffer.of(received[i]), i / 2);
                }
                if (comm.rank() != 0) {
                    calls.allReduce(sum, ReduceOp.SUM);
                }
            });
            for (int i = 0; i < received.length; i++) {
                assertThat(received[i]).isEqualTo(ramp(30_000, 10 * (i / 2) + i % 2));
            }
            assertThat(sum)
                    .isEqualTo(IntStream.range(0, 30_000).map(i -> 3 * i + 3).toArray());
        });
    }

    @ParameterizedTest
    @EnumSource
    void fusedAllReducesGiveWhatSeparateOnesDo(Wiring wiring) {
        LocalRanks.runOnce(3, wiring, comm -> {
            int tensors = 300;
            List<int[]> fused = new ArrayList<>();
            List<int[]> separate = new ArrayList<>();
            List<ReduceOp> ops = new ArrayList<>();
            for (int i = 0; i < tensors; i++) {
                fused.add(ramp(i % 97 == 0 ? 20_000 : i * 37 % 9000, comm.rank() * i));
                separate.add(fused.getLast().clone());
                ops.add(i < 200 ? ReduceOp.SUM : i < 250 ? ReduceOp.AVG : ReduceOp.preMultipliedSum(i + comm.rank()));
            }
            comm.group(calls -> IntStream.range(0, tensors).forEach(i -> calls.allReduce(fused.get(i), ops.get(i))));
            for (int i = 0; i < tensors; i++) {
                comm.allReduce(separate.get(i), ops.get(i));
                assertThat(fused.get(i)).as("tensor %d", i).isEqualTo(separate.get(i));
            }
        });
    }

    @Test
    void groupsThatCutTheSameTotalDifferentlyDoNotMatch() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            assertThat(job.errors(comm -> comm.group(calls -> {
                        calls.allReduce(new int[3 + comm.rank()], ReduceOp.SUM);
                        calls.allReduce(new int[5 - comm.rank()], ReduceOp.SUM);
                    })))
                    .allSatisfy(error -> assertThat(error).hasMessageContaining("8 x INT32 fused from 2"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void asynchronousCallsCompleteInOrderAndBeforeLaterBlockingOnes(Wiring wiring) {
        LocalRanks.runOnce(3, wiring, comm -> {
            List<CompletableFuture<Boolean>> checks = new ArrayList<>();
            List<CompletableFuture<Void>> futures = new ArrayList<>();
            int[][] values = new int[40][];
            for (int i = 0; i < values.length; i++) {
                int index = i;
                values[i] = ramp(i % 2 == 0 ? 40_000 : 1, i);
                futures.add(comm.async(calls -> calls.allReduce(values[index], ReduceOp.SUM)));
                if (i > 0) {
                    CompletableFuture<Void> before = futures.get(i - 1);
                    checks.add(futures.getLast().thenApply(_ -> before.isDone()));
                }
            }
            comm.barrier();
            assertThat(futures).allMatch(future -> future.state() == CompletableFuture.State.SUCCESS);
            assertThat(checks).allMatch(CompletableFuture::join);
            for (int i = 0; i < values.length; i++) {
                assertThat(values[i][0]).isEqualTo(3 * i);
            }
        });
    }

    @Test
    void anAsynchronousCallReturnsAtOnceAndProgressesWithoutItsCaller() throws Exception {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SOCKET)) {
            int[] first = ramp(100_000, 1);
            CompletableFuture<Void> future = job.comms().get(0).async(calls -> calls.allReduce(first, ReduceOp.MAX));
            assertThat(future).isNotDone();
            job.comms().get(1).allReduce(ramp(100_000, 7), ReduceOp.MAX);
            future.get(60, TimeUnit.SECONDS);
            assertThat(first).isEqualTo(ramp(100_000, 7));
        }
    }

    @Test
    void aChainedActionMayMakeTheNextCall() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            int[] value = {1};
            comm.async(calls -> calls.allReduce(value, ReduceOp.SUM))
                    .thenRun(() -> comm.allReduce(value, ReduceOp.SUM))
                    .get(60, TimeUnit.SECONDS);
            assertThat(value).containsExactly(4);
        });
    }

    @Test
    void aCollectiveThatOneRankHadRefusedFailsOnTheOthers() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM);
                Arena arena = Arena.ofConfined()) {
            CommBuffer confined = CommBuffer.of(arena.allocate(8), DataType.INT32);
            assertThatThrownBy(() -> job.comms()
                            .get(0)
                            .async(calls -> calls.broadcast(confined, 0))
                            .join())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("Arena.ofShared()");
            assertThatThrownBy(job.comms().get(1)::barrier).isInstanceOf(RankFailedException.class);
        }
    }

    @Test
    void anAsynchronousCallOnConfinedMemoryIsRefusedAndTheJobGoesOn() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            try (Arena arena = Arena.ofConfined()) {
                CommBuffer confined = CommBuffer.of(arena.allocate(8), DataType.INT32);
                assertThatThrownBy(() -> comm.async(calls -> calls.allReduce(confined, ReduceOp.SUM)))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining("Arena.ofShared()");
                if (comm.rank() == 0) {
                    assertThatThrownBy(() -> comm.async(calls -> calls.receive(confined, 1)))
                            .isInstanceOf(IllegalArgumentException.class);
                }
            }
            int[] sum = {1};
            comm.allReduce(sum, ReduceOp.SUM);
            assertThat(sum).containsExactly(2);
        });
    }

    @Test
    void twoCommunicatorsProgressIndependentlyInOppositeOrder() {
        try (LocalRanks a = LocalRanks.start(2, Wiring.SHM);
                LocalRanks b = LocalRanks.start(2, Wiring.SOCKET)) {
            a.run(first -> {
                List<Communicator> both = List.of(first, b.comms().get(first.rank()));
                int[][] values = {ramp(200_000, 0), ramp(200_000, 0)};
                CompletableFuture<Void> started =
                        both.get(first.rank()).async(calls -> calls.allReduce(values[0], ReduceOp.SUM));
                both.get(1 - first.rank()).allReduce(values[1], ReduceOp.SUM);
                started.get(60, TimeUnit.SECONDS);
                assertThat(values[0]).isEqualTo(values[1]).endsWith(2 * 199_999);
            });
        }
    }

    @Test
    void threadsThatShareACommunicatorTakeTurns() {
        LocalRanks.runOnce(
                2,
                Wiring.SHM,
                comm -> Threads.results(2, _ -> {
                    for (int i = 0; i < 300; i++) {
                        int[] values = ramp(3000, comm.rank());
                        comm.allReduce(values, ReduceOp.MAX);
                        assertThat(values).isEqualTo(ramp(3000, 1));
                    }
                    return true;
                }));
    }

    @Test
    void aVirtualThreadMayCall() {
        LocalRanks.runOnce(3, Wiring.MIXED, comm -> {
            long[] sum = {comm.rank()};
            CompletableFuture.runAsync(() -> comm.allReduce(sum, ReduceOp.SUM), Thread::startVirtualThread)
                    .get(60, TimeUnit.SECONDS);
            assertThat(sum).containsExactly(3);
        });
    }

    private static int[] ramp(int count, int first) {
        return IntStream.range(first, first + count).toArray();
    }
}
