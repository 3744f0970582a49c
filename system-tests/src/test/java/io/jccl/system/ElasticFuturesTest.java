package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommAbortedException;
import io.jccl.CommBuffer;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.Elastic;
import io.jccl.ReduceOp;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Asynchronous calls in a step. The timeout is an hour, so a rank that waits for it fails the test. */
class ElasticFuturesTest {
    enum Wait {
        JOIN,
        CHAINED,
        GET_WRAPPED,
        GET_AS_IN_SCALA;

        void on(CompletableFuture<Void> future) {
            try {
                switch (this) {
                    case JOIN -> future.join();
                    case CHAINED ->
                        CompletableFuture.allOf(future.thenRun(() -> {})).join();
                    case GET_WRAPPED, GET_AS_IN_SCALA -> future.get();
                }
            } catch (ExecutionException | InterruptedException e) {
                throw this == GET_WRAPPED ? new IllegalStateException(e) : Wait.<RuntimeException>undeclared(e);
            }
        }

        @SuppressWarnings("unchecked")
        private static <E extends Exception> RuntimeException undeclared(Exception exception) throws E {
            throw (E) exception;
        }
    }

    @ParameterizedTest
    @EnumSource
    void survivorsGoOnHoweverAFutureWrapsTheFailure(Wait wait) {
        List<Throwable> errors = errors(3, founder -> {
            try (Elastic job = new Elastic(founder, _ -> {})) {
                int[] sum = job.step(comm -> {
                    int[] mine = {founder.rank() + 1};
                    if (founder.rank() == 1) {
                        comm.close();
                    }
                    wait.on(comm.async(calls -> calls.allReduce(mine, ReduceOp.SUM)));
                    return mine;
                });
                job.finish();
                assertThat(sum).containsExactly(1 + 3);
            }
        });

        assertThat(errors.get(0)).isNull();
        assertThat(errors.get(1)).isInstanceOf(CommAbortedException.class);
        assertThat(errors.get(2)).isNull();
    }

    @Test
    void pendingFuturesFailBeforeTheStepRunsAgain() {
        assertThat(errors(2, founder -> {
                    List<CompletableFuture<Void>> pending = new ArrayList<>();
                    try (Elastic job = new Elastic(founder, _ -> {})) {
                        job.step(comm -> {
                            if (founder.rank() == 0 && pending.isEmpty()) {
                                pending.add(receiveInVain(comm));
                                throw new CommTimeoutException("Another job has timed out.");
                            }
                            assertThat(pending).allMatch(CompletableFuture::isCompletedExceptionally);
                            return true;
                        });
                        job.finish();
                    }
                }))
                .containsOnlyNulls();
    }

    @Test
    void aStepCountsOnlyOnceItsFuturesInSplitsHaveSucceeded() {
        assertThat(errors(2, founder -> {
                    try (Elastic job = new Elastic(founder, _ -> {})) {
                        int[] sum = job.step(comm -> {
                            Communicator all = comm.split(0, 0);
                            int[] value = {comm.rank()};
                            if (comm.rank() == 1 && comm.equals(founder)) {
                                all.close();
                            } else {
                                var _ = all.async(calls -> calls.allReduce(value, ReduceOp.SUM));
                            }
                            return value;
                        });
                        assertThat(sum).containsExactly(1);
                        job.finish();
                    }
                }))
                .containsOnlyNulls();
    }

    @Test
    void aRankWhoseStepThrowsLeavesAtOnceDespiteItsFutures() {
        List<Throwable> errors = errors(2, founder -> {
            try (Elastic job = new Elastic(founder, _ -> {})) {
                int size = job.step(comm -> {
                    if (founder.rank() == 0) {
                        var _ = receiveInVain(comm);
                        throw new IllegalStateException("The disk is full.");
                    }
                    return comm.size();
                });
                assertThat(size).isEqualTo(1);
            }
        });

        assertThat(errors.get(0)).hasMessage("The disk is full.");
        assertThat(errors.get(1)).isNull();
    }

    private static CompletableFuture<Void> receiveInVain(Communicator comm) {
        return comm.async(calls -> calls.receive(CommBuffer.of(new int[1]), 1));
    }

    private static List<Throwable> errors(int size, LocalRanks.Body body) {
        try (LocalRanks job =
                LocalRanks.start(size, rank -> Wiring.SHM.builder(rank).timeout(Duration.ofHours(1)))) {
            return job.errors(body);
        }
    }
}
