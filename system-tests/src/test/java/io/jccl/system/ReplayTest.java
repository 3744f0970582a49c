package io.jccl.system;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CallMismatchException;
import io.jccl.CommBuffer;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A short call that repeats is not checked or derived again. It must behave as if it were. */
class ReplayTest {
    @Test
    void moreKindsOfCallThanTheCacheHoldsAllGetTheirOwnResults() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            for (int round = 0; round < 3; round++) {
                for (int count = 0; count < 700; count++) {
                    int[] values =
                            IntStream.range(0, count).map(i -> i + comm.rank()).toArray();
                    boolean sums = (count + round) % 2 == 0;
                    comm.allReduce(values, sums ? ReduceOp.SUM : ReduceOp.MAX);
                    assertThat(values)
                            .isEqualTo(IntStream.range(0, count)
                                    .map(i -> sums ? 2 * i + 1 : i + 1)
                                    .toArray());
                }
            }
        });
    }

    /** A call in a group is never replayed. Averages show that both ways count the inputs in a slot alike. */
    @ParameterizedTest
    @EnumSource
    void ranksThatReplayACallMeetRanksThatDoNot(Wiring wiring) {
        LocalRanks.runOnce(5, wiring, comm -> {
            for (String algorithm : List.of("direct", "ring", "tree", "halving", "hierarchical")) {
                for (int round = 0; round < 4; round++) {
                    double[] values = new double[300];
                    Arrays.setAll(values, i -> i + 16.0 * comm.rank());
                    Consumer<Operations> call = calls -> calls.using(algorithm).allReduce(values, ReduceOp.AVG);
                    if ((comm.rank() + round) % 2 == 0) {
                        call.accept(comm);
                    } else {
                        comm.group(call);
                    }
                    assertThat(IntStream.range(0, values.length))
                            .allMatch(i -> Math.abs(values[i] - (i + 32)) < 1e-9, algorithm + " gives the mean");
                }
            }
        });
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // Only its own thread could close the confined arena.
    void badBuffersOfTheSameLengthsAreStillRefused() {
        try (Communicator comm = Communicator.builder().connectLocally(1).getFirst()) {
            MemorySegment memory = Arena.ofAuto().allocate(64, 8);
            CommBuffer input = ints(memory.asSlice(0, 16));
            MemorySegment output = memory.asSlice(32, 16);
            comm.allReduce(input, ints(output), ReduceOp.SUM);
            comm.allReduce(input, input, ReduceOp.SUM);
            CommBuffer freed;
            try (Arena closed = Arena.ofShared()) {
                freed = ints(closed.allocate(16));
            }
            CommBuffer anothers = CompletableFuture.supplyAsync(
                            () -> ints(Arena.ofConfined().allocate(16)),
                            task -> Thread.ofPlatform().start(task))
                    .join();

            assertRefused(comm, input, ints(output.asReadOnly()), "read-only");
            assertRefused(comm, input, ints(memory.asSlice(4, 16)), "partly overlap");
            assertRefused(comm, input, CommBuffer.of(output, DataType.FLOAT32), "same type");
            assertRefused(comm, input, freed, "closed");
            assertRefused(comm, freed, input, "closed");
            assertRefused(comm, anothers, input, "confined");
            assertRefused(comm, input, null, "null");
        }
    }

    @Test
    void aRepeatedCallThatMeetsAnotherIsAMismatch() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            job.run(comm -> {
                comm.allReduce(new int[2], ReduceOp.SUM);
                comm.tagged(1).allReduce(new int[2], ReduceOp.SUM);
            });

            assertThat(job.errors(comm -> comm.tagged(comm.rank()).allReduce(new int[2], ReduceOp.SUM)))
                    .hasSize(2)
                    .allSatisfy(error -> assertThat(error)
                            .isInstanceOf(CallMismatchException.class)
                            .hasMessageContaining("tag 1"));
        }
    }

    @Test
    void aRepeatedCallKeepsItsDeadline() {
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofSeconds(3)))) {
            job.run(Communicator::barrier);

            assertThatThrownBy(job.comms().getFirst()::barrier).isInstanceOf(CommTimeoutException.class);
        }
    }

    @Test
    void aCallThatHasStalledKeepsNoBufferReachable() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            Thread.sleep(50L * comm.rank());
            WeakReference<MemorySegment> buffer = allReduceOnce(comm);
            Eventually.holds("the buffer is collected", buffer::get, () -> {
                System.gc();
                return buffer.refersTo(null);
            });
        });
    }

    @Test
    void threadsThatShareACommunicatorTakeTurns() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            Runnable calls = () -> {
                for (int i = 0; i < 2000; i++) {
                    int[] ones = {1, 1};
                    comm.allReduce(ones, ReduceOp.SUM);
                    assertThat(ones).containsOnly(2);
                }
            };
            CompletableFuture<Void> other = CompletableFuture.runAsync(
                    calls, task -> Thread.ofPlatform().start(task));
            calls.run();
            other.join();
        });
    }

    private static WeakReference<MemorySegment> allReduceOnce(Communicator comm) {
        MemorySegment memory = Arena.ofAuto().allocateFrom(JAVA_INT, 3);
        comm.allReduce(ints(memory), ReduceOp.SUM);
        assertThat(memory.get(JAVA_INT, 0)).isEqualTo(6);
        return new WeakReference<>(memory);
    }

    private static void assertRefused(Communicator comm, CommBuffer input, CommBuffer output, String reason) {
        assertThatThrownBy(() -> comm.allReduce(input, output, ReduceOp.SUM))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(reason);
    }

    private static CommBuffer ints(MemorySegment memory) {
        return CommBuffer.of(memory, DataType.INT32);
    }
}
