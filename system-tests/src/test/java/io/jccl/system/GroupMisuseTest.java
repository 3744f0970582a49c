package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes in groups and asynchronous calls, which must be reported. */
class GroupMisuseTest {
    @Test
    void aRejectionThatTheLambdaSwallowsStillEndsTheGroup() {
        try (Communicator comm = alone()) {
            assertThatThrownBy(() -> comm.group(calls -> {
                        var _ = catchThrowable(() -> calls.broadcast(CommBuffer.of(new int[1]), 7));
                        calls.barrier();
                    }))
                    .hasMessageContaining("the root is 7");
        }
    }

    @Test
    void aCallOnTheCommunicatorInsideTheLambdaIsRefused() {
        try (Communicator comm = alone()) {
            assertThatThrownBy(() -> comm.group(_ -> comm.barrier())).hasMessageContaining("the lambda's argument");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callsMayShareWhatTheyReadButNotWhatOneWrites(boolean onHeap) {
        CommBuffer memory = onHeap
                ? CommBuffer.of(new int[30])
                : CommBuffer.of(Arena.ofAuto().allocate(120), DataType.INT32);
        try (Communicator comm = alone()) {
            comm.group(calls -> {
                calls.allReduce(memory.slice(0, 10), memory.slice(10, 10), ReduceOp.SUM);
                calls.allReduce(memory.slice(0, 10), memory.slice(20, 10), ReduceOp.MAX);
                calls.allReduce(new int[30], ReduceOp.SUM);
            });
            assertThatThrownBy(() -> comm.group(calls -> {
                        calls.allReduce(memory.slice(0, 11), ReduceOp.SUM);
                        calls.allReduce(memory.slice(10, 10), memory.slice(20, 10), ReduceOp.MAX);
                    }))
                    .hasMessageContainingAll("11 x INT32, SUM", "10 x INT32, MAX", "overlap");
        }
    }

    @Test
    void customOperationsWithOneNameEachRunTheirOwnCode() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            int[][] values = {{0}, {0}};
            comm.group(calls -> {
                calls.allReduce(values[0], constant(5));
                calls.allReduce(values[1], constant(6));
            });
            assertThat(values).isDeepEqualTo(new int[][] {{5}, {6}});
        });
    }

    @Test
    void aFutureCannotBeCancelledWhileItsCallHasTheBuffer() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            CompletableFuture<Void> pending = job.comms().get(0).async(calls -> calls.barrier());
            assertThat(pending.cancel(true)).isFalse();
            assertThat(pending).isNotDone();
            job.comms().get(1).barrier();
            pending.join();
        }
    }

    private static ReduceOp constant(int value) {
        return ReduceOp.custom("same", (result, _, _) -> result.set(ValueLayout.JAVA_INT_UNALIGNED, 0, value));
    }

    private static Communicator alone() {
        return Communicator.builder().connectLocally(1).getFirst();
    }
}
