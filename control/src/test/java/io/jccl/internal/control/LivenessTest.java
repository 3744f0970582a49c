package io.jccl.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.control.message.PeerInfo;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who watches whom. */
class LivenessTest {
    @Test
    void inAJobOfUpToSeventeenRanksAllWatchAll() {
        for (int size = 2; size <= 17; size++) {
            for (int rank = 0; rank < size; rank++) {
                assertThat(partners(rank, size)).hasSize(size - 1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {18, 64, 1000})
    void inALargerJobARankWatchesRankZeroAndSixteenOthersAtMostThatAreSpreadOut(int size) {
        assertThat(partners(0, size)).hasSize(size - 1);
        for (int rank = 1; rank < size; rank++) {
            int self = rank;
            assertThat(partners(rank, size))
                    .contains(0)
                    .hasSizeBetween(16, 17)
                    .allMatch(peer -> Liveness.arePartners(peer, self, size))
                    .allMatch(peer -> peer == 0 || Math.abs(peer - self) >= size / 17);
        }
    }

    /** Each digit is a rank's process. */
    @ParameterizedTest
    @ValueSource(strings = {"0123456789", "001122", "012012012", "0111112222222", "0000"})
    void everyRankHasACounterpartInEveryOtherProcessAndNoMoreThanItMust(String processes) {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 4000);
        Roster roster = new Roster(IntStream.range(0, processes.length())
                .mapToObj(rank -> new PeerInfo(rank, address, "host", 1, processes.charAt(rank)))
                .toList());
        for (int rank = 0; rank < roster.size(); rank++) {
            int self = rank;
            List<Integer> counterparts =
                    Liveness.counterparts(rank, roster).boxed().toList();
            assertThat(counterparts)
                    .allMatch(peer -> Liveness.counterparts(peer, roster).anyMatch(back -> back == self));
            for (int process : processes.chars().distinct().toArray()) {
                int ranksThere = roster.ranksInProcessOf(processes.indexOf(process));
                long count = counterparts.stream()
                        .filter(peer -> processes.charAt(peer) == process)
                        .count();
                if (process == processes.charAt(rank)) {
                    assertThat(count).isZero();
                } else {
                    assertThat(count).isBetween(1L, (long) Math.ceilDiv(ranksThere, roster.ranksInProcessOf(rank)));
                }
            }
        }
    }

    private static List<Integer> partners(int rank, int size) {
        return IntStream.range(0, size)
                .filter(peer -> peer != rank && Liveness.arePartners(rank, peer, size))
                .boxed()
                .toList();
    }
}
