package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CallMismatchException;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.internal.api.TypedOperations;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which message a receive gets. */
class TagsTest {
    private static final int[] COUNTS = {0, 1, 2, 3, 100, 1018, 1019, 5000, 100_000, 300_000};

    private record Message(int from, int to, int tag, int count, int first) {}

    /** Each rank posts its sends and receives in an order of its own, which keeps only that within a peer and tag. */
    @ParameterizedTest
    @EnumSource
    void messagesMatchByPeerAndTagInAnyOrderOfPosting(Wiring wiring) {
        Random random = new Random(wiring.ordinal());
        List<Message> messages = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            int from = random.nextInt(3);
            int to = (from + 1 + random.nextInt(2)) % 3;
            messages.add(new Message(from, to, random.nextInt(4), COUNTS[random.nextInt(COUNTS.length)], i));
        }
        LocalRanks.runOnce(3, wiring, comm -> {
            List<CompletableFuture<Void>> futures = new ArrayList<>();
            for (Message message : shuffledAcrossTags(messages, new Random(comm.rank()))) {
                if (message.from == comm.rank()) {
                    CommBuffer values = CommBuffer.of(ramp(message.count, message.first));
                    futures.add(comm.async(calls -> calls.tagged(message.tag).send(values, message.to)));
                } else if (message.to == comm.rank()) {
                    int[] values = new int[message.count];
                    futures.add(comm.async(
                                    calls -> calls.tagged(message.tag).receive(CommBuffer.of(values), message.from))
                            .thenRun(() -> assertThat(Arrays.mismatch(values, ramp(message.count, message.first)))
                                    .as("%s", message)
                                    .isEqualTo(-1)));
                }
            }
            comm.barrier();
            futures.forEach(CompletableFuture::join);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void blockingReceivesTakeShortMessagesInAnotherOrder(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            for (int i = 0; i < 50; i++) {
                if (comm.rank() == 0) {
                    comm.tagged(i).send(CommBuffer.of(ramp(2000, i)), 1);
                } else {
                    int[] values = new int[2000];
                    comm.tagged(49 - i).receive(CommBuffer.of(values), 0);
                    assertThat(values).isEqualTo(ramp(2000, 49 - i));
                }
            }
        });
    }

    /** A length that repeats travels in its envelope, which the next message and the peer's answers must then fit. */
    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void lengthsMayRepeatAndChangeBothWaysInSlotsOfTheDefaultSize(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(2, rank -> wiring.builder(rank).slotBytes(1 << 18))) {
            job.run(comm -> {
                int first = 0;
                for (int count : new int[] {2048, 1, 8186, 300_000, 8187, 0, 1019}) {
                    for (int repeat = 0; repeat < 40; repeat++) {
                        int[] sent = ramp(count, ++first);
                        int[] received = new int[count];
                        comm.group(calls -> {
                            calls.send(CommBuffer.of(sent), 1 - comm.rank());
                            calls.receive(CommBuffer.of(received), 1 - comm.rank());
                        });
                        assertThat(Arrays.mismatch(received, sent)).isEqualTo(-1);
                    }
                }
            });
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void aRankKeepsAtMostTwoMibThatCameEarly(Wiring wiring) {
        LocalRanks.runOnce(2, wiring, comm -> {
            int messages = 100;
            int count = 25_000;
            if (comm.rank() == 0) {
                comm.group(calls -> IntStream.range(0, messages)
                        .forEach(i -> calls.tagged(i).send(CommBuffer.of(ramp(count, i)), 1)));
                return;
            }
            for (int i = messages - 1; i >= 0; i--) {
                int[] values = new int[count];
                comm.tagged(i).receive(CommBuffer.of(values), 0);
                assertThat(Arrays.mismatch(values, ramp(count, i))).isEqualTo(-1);
                long delivered = 4L * count * (messages - i);
                assertThat(comm.counters().get("link.0.receivedBytes") - delivered)
                        .isBetween(0L, 2L << 20);
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void receiveAnyNamesItsSourceAndOutlastsWorkersThatLeave(Wiring wiring) {
        LocalRanks.runOnce(4, wiring, comm -> {
            if (comm.rank() != 2) {
                for (int i = 0; i < 1 + 10 * comm.rank(); i++) {
                    comm.tagged(5).send(CommBuffer.of(ramp(20_000, 100 * comm.rank() + i)), 2);
                }
                comm.close();
                return;
            }
            int[] next = new int[4];
            int[] values = new int[20_000];
            for (int i = 0; i < 1 + 11 + 31; i++) {
                int from = comm.tagged(5).receiveAny(CommBuffer.of(values));
                assertThat(Arrays.mismatch(values, ramp(20_000, 100 * from + next[from]++)))
                        .isEqualTo(-1);
            }
            assertThatThrownBy(() -> comm.receiveAny(CommBuffer.of(values))).isInstanceOf(RankFailedException.class);
        });
    }

    @Test
    void aRecordedReceiveAnyTellsItsSourceAndTheOlderReceiveWins() {
        LocalRanks.runOnce(3, Wiring.MIXED, comm -> {
            int[] any = {0};
            int[] named = {0};
            int[] source = {-1};
            if (comm.rank() == 0) {
                CompletableFuture<Void> first =
                        comm.async(calls -> calls.receiveAny(CommBuffer.of(any), from -> source[0] = from));
                CompletableFuture<Void> second = comm.async(calls -> calls.receive(CommBuffer.of(named), 1));
                comm.barrier();
                first.join();
                second.join();
                assertThat(new int[] {source[0], any[0], named[0]}).containsExactly(1, 10, 11);
                comm.barrier();
                comm.group(calls -> calls.receiveAny(CommBuffer.of(any), from -> source[0] = from));
                assertThat(new int[] {source[0], any[0]}).containsExactly(2, 20);
                return;
            }
            comm.barrier();
            for (int i = 0; i < 2 && comm.rank() == 1; i++) {
                comm.send(CommBuffer.of(new int[] {10 + i}), 0);
            }
            comm.barrier();
            if (comm.rank() == 2) {
                comm.send(CommBuffer.of(new int[] {20}), 0);
            }
        });
    }

    @Test
    void aRankMatchesItsSendsToItselfByTag() {
        try (Communicator comm = Communicator.builder().connectLocally(1).getFirst()) {
            int[][] received = new int[2][1];
            comm.async(calls -> {
                        calls.tagged(1).send(CommBuffer.of(new int[] {1}), 0);
                        calls.tagged(2).send(CommBuffer.of(new int[] {2}), 0);
                        calls.tagged(2).receive(CommBuffer.of(received[0]), 0);
                        calls.tagged(1).receive(CommBuffer.of(received[1]), 0);
                    })
                    .join();
            assertThat(received).isDeepEqualTo(new int[][] {{2}, {1}});
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void gradientsOfOneSizeInAnotherOrderAreAMismatch(boolean fused) {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            assertThat(job.errors(comm -> {
                        if (fused) {
                            comm.group(calls -> reduceBoth(calls, comm.rank()));
                        } else {
                            reduceBoth(comm, comm.rank());
                        }
                    }))
                    .allSatisfy(error -> assertThat(error)
                            .isInstanceOf(CallMismatchException.class)
                            .hasMessageContainingAll(fused ? new String[] {"tags"} : new String[] {"tag 1", "tag 2"}));
        }
    }

    @Test
    void aFrameworksTypesMustAgree() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SHM)) {
            CommBuffer bytes = CommBuffer.of(new byte[8], DataType.UINT8);
            ((TypedOperations) job.comms().get(0)).typed("int16").send(bytes, 1);
            assertThatThrownBy(() -> ((TypedOperations) job.comms().get(1))
                            .typed("uint16")
                            .receive(bytes, 0))
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageContainingAll("as int16", "as uint16");
        }
    }

    @Test
    void aMismatchShowsASendThatWasMadeLongAgo() {
        try (LocalRanks job = LocalRanks.start(2, Wiring.SOCKET)) {
            Communicator sender = job.comms().get(0);
            assertThat(job.errors(comm -> {
                                if (comm.equals(sender)) {
                                    comm.tagged(3).send(CommBuffer.of(new int[5]), 1);
                                    IntStream.range(0, 100).forEach(_ -> comm.send(CommBuffer.of(new int[1]), 1));
                                } else {
                                    IntStream.range(0, 100).forEach(_ -> comm.receive(CommBuffer.of(new int[1]), 0));
                                    comm.tagged(3).receive(CommBuffer.of(new int[6]), 0);
                                }
                            })
                            .get(1))
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageContainingAll("send(5 x INT32, to rank 1, tag 3)", "receive(6 x INT32");
            Eventually.holds("the sender hears of it", sender::toString, () -> hasFailed(sender));
        }
    }

    private static boolean hasFailed(Communicator comm) {
        try {
            comm.checkError();
            return false;
        } catch (CallMismatchException _) {
            return true;
        }
    }

    private static void reduceBoth(Operations calls, int rank) {
        calls.tagged(1 + rank).allReduce(new float[100], ReduceOp.SUM);
        calls.tagged(2 - rank).allReduce(new float[100], ReduceOp.SUM);
    }

    private static List<Message> shuffledAcrossTags(List<Message> messages, Random random) {
        List<Message> left = new ArrayList<>(messages);
        List<Message> shuffled = new ArrayList<>();
        while (!left.isEmpty()) {
            Message drawn = left.get(random.nextInt(left.size()));
            Message oldest = left.stream()
                    .filter(other -> other.from == drawn.from && other.to == drawn.to && other.tag == drawn.tag)
                    .findFirst()
                    .orElseThrow();
            left.remove(oldest);
            shuffled.add(oldest);
        }
        return shuffled;
    }

    private static int[] ramp(int count, int first) {
        return IntStream.range(first, first + count).toArray();
    }
}
