package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CallMismatchException;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.SideBySide;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Ranks that wait for each other, and ranks that only seem to. The jobs of a test mostly sleep, so they overlap. */
class DeadlockTest {
    /** More than it takes to name a deadlock. */
    private static final long LATE_MILLIS = 3500;

    @SideBySide
    @Test
    void sendAgainstSendIsNamed() {
        CommBuffer values = CommBuffer.of(new int[16 << 20]);
        onEachWiring(wiring -> expectDeadlock(
                2,
                wiring,
                comm -> comm.send(values, 1 - comm.rank()),
                "send(16777216 x INT32, to rank 1), waiting for rank 1",
                "send(16777216 x INT32, to rank 0), waiting for rank 0"));
    }

    @SideBySide
    @Test
    void receivesInACycleOfAnyLengthAreNamed() {
        onEachWiring(wiring -> {
            int size = wiring == Wiring.SHM ? 2 : wiring == Wiring.SOCKET ? 3 : 12;
            expectDeadlock(
                    size,
                    wiring,
                    comm -> comm.receive(one(), (comm.rank() + 1) % size),
                    "ranks 0-" + (size - 1) + " wait for each other",
                    "receive(1 x INT32, from rank 0)");
        });
    }

    @SideBySide
    @Test
    void aCycleMayPassThroughFuturesAndCollectives() {
        onEachWiring(wiring -> expectDeadlock(
                3,
                wiring,
                comm -> {
                    switch (comm.rank()) {
                        case 0 -> comm.async(calls -> calls.receive(one(), 1)).join();
                        case 1 -> comm.receive(one(), 2);
                        default -> comm.async(calls -> calls.barrier()).join();
                    }
                },
                "receive(1 x INT32, from rank 1)",
                "receive(1 x INT32, from rank 2)",
                "call 1, barrier()"));
    }

    @SideBySide
    @Test
    void aCycleMayPassThroughAChainedAction() {
        expectDeadlock(
                2,
                Wiring.SHM,
                comm -> {
                    if (comm.rank() == 0) {
                        var _ = comm.async(calls -> calls.receive(one(), 1)).thenRun(comm::barrier);
                        var never = comm.async(calls -> calls.tagged(1).receive(one(), 1));
                        comm.send(one(), 1);
                        never.join();
                    } else {
                        comm.receive(one(), 0);
                        comm.send(one(), 0);
                        comm.receive(one(), 0);
                    }
                },
                "call 1, barrier()",
                "receive(1 x INT32, from rank 0)");
    }

    @SideBySide
    @Test
    void aWrongTagIsShownAlsoAfterRankZeroHasLeft() {
        onEachWiring(wiring -> expectDeadlock(
                3,
                wiring,
                comm -> {
                    if (comm.rank() == 0) {
                        comm.close();
                    } else {
                        comm.tagged(7).send(one(), 3 - comm.rank());
                        comm.tagged(8).receiveAny(one());
                    }
                },
                "receive(1 x INT32, from any rank, tag 8) while messages with tag 7 wait"));
    }

    @SideBySide
    @Test
    void aRankThatCanStillMakeTheMissingCallIsInNoDeadlock() {
        List<LocalRanks.Body> programs = List.of(
                comm -> lateSendAfter(comm, _ -> Thread.sleep(LATE_MILLIS)),
                comm -> lateSendAfter(
                        comm,
                        arrived -> arrived.thenRun(() -> {})
                                .completeOnTimeout(null, LATE_MILLIS, TimeUnit.MILLISECONDS)
                                .join()),
                comm -> lateSendAfter(comm, arrived -> {
                    Thread.ofPlatform().daemon().start(arrived::join);
                    Thread.sleep(LATE_MILLIS);
                }),
                comm -> lateSendAfter(comm, arrived -> {
                    var _ = arrived.thenRun(() -> {});
                    long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LATE_MILLIS);
                    while (System.nanoTime() - end < 0) {
                        comm.copy(one(), one());
                        Thread.sleep(1);
                    }
                }),
                comm -> {
                    comm.synchronize();
                    CompletableFuture<Void> blocked =
                            CompletableFuture.runAsync(() -> comm.receive(one(), 1), Thread::startVirtualThread);
                    Thread.sleep(LATE_MILLIS);
                    comm.async(calls -> calls.send(one(), 1)).join();
                    blocked.join();
                },
                comm -> {
                    CompletableFuture<Void> barrier = comm.async(calls -> calls.barrier());
                    lateSendAfter(comm, _ -> Thread.sleep(LATE_MILLIS));
                    barrier.join();
                });
        Threads.results(programs.size(), index -> {
            LocalRanks.runOnce(2, Wiring.SHM, comm -> {
                if (comm.rank() == 0) {
                    programs.get(index).run(comm);
                    return;
                }
                comm.receive(one(), 0);
                comm.send(one(), 0);
                if (index == programs.size() - 1) {
                    comm.barrier();
                }
            });
            return true;
        });
    }

    @SideBySide
    @Test
    void aChainThatEndsInASlowRankIsNoDeadlock() {
        LocalRanks.runOnce(3, Wiring.MIXED, comm -> {
            int[] token = {comm.rank()};
            if (comm.rank() == 2) {
                Thread.sleep(LATE_MILLIS);
            } else {
                comm.receive(CommBuffer.of(token), comm.rank() + 1);
            }
            if (comm.rank() > 0) {
                comm.send(CommBuffer.of(token), comm.rank() - 1);
            }
            assertThat(token).containsExactly(2);
        });
    }

    private interface Delay {
        void pass(CompletableFuture<Void> arrived) throws InterruptedException;
    }

    private static void lateSendAfter(Communicator comm, Delay delay) throws InterruptedException {
        CompletableFuture<Void> arrived = comm.async(calls -> calls.receive(one(), 1));
        delay.pass(arrived);
        comm.async(calls -> calls.send(one(), 1)).join();
        arrived.join();
    }

    private static void expectDeadlock(int size, Wiring wiring, LocalRanks.Body body, String... texts) {
        try (LocalRanks job = LocalRanks.start(size, wiring)) {
            long start = System.nanoTime();
            List<Throwable> errors = job.errors(body);
            Duration taken = Duration.ofNanos(System.nanoTime() - start);
            assertThat(errors.subList(1, size))
                    .allSatisfy(error -> assertThat(error instanceof CompletionException ? error.getCause() : error)
                            .isInstanceOf(CallMismatchException.class)
                            .hasMessageContainingAll(texts)
                            .hasMessageContainingAll("Deadlock", "group() or with async()"));
            // As in MismatchTest, this leaves a busy machine some time beyond the 3 seconds.
            assertThat(taken).isLessThan(Duration.ofSeconds(5));
        }
    }

    private static void onEachWiring(Consumer<Wiring> test) {
        Threads.results(Wiring.values().length, index -> {
            test.accept(Wiring.values()[index]);
            return true;
        });
    }

    private static CommBuffer one() {
        return CommBuffer.of(new int[1]);
    }
}
