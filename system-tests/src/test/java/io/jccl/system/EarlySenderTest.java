package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CallMismatchException;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that share memory exchange the addresses of their buffers, but one that only sends does not wait for them. */
class EarlySenderTest {
    /** Enough for the ranks to exchange addresses, and little enough for a link to hold. */
    private static final int BYTES = 2 * Wiring.SLOT_BYTES;

    @Test
    void aRootSendsBeforeItsPeerHasCalled() throws Exception {
        int[] sent = IntStream.range(0, BYTES / Integer.BYTES).toArray();
        int[] received = new int[sent.length];
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            Communicator root = job.comms().getFirst();
            CompletableFuture<Void> call = root.async(calls -> calls.broadcast(CommBuffer.of(sent), 0));
            Eventually.holds(
                    "the root has sent", root::counters, () -> root.counters().get("link.1.sentBytes") >= BYTES);

            job.comms().getLast().broadcast(CommBuffer.of(received), 0);
            call.join();
            assertThat(received).isEqualTo(sent);
            job.run(Communicator::barrier);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {BYTES, 100 * BYTES})
    void twoRootsThatOnlySendAreFoundOut(int bytes) {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            assertThat(job.errors(comm -> comm.broadcast(CommBuffer.of(new int[bytes / Integer.BYTES]), comm.rank())))
                    .hasSize(2)
                    .allSatisfy(error -> assertThat(error).isInstanceOf(CallMismatchException.class));
        }
    }
}
