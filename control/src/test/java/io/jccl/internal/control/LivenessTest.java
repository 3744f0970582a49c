package io.jccl.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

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
    void inALargerJobARankWatchesTheHubAndSixteenOthersAtMostThatAreSpreadOut(int size) {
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

    private static List<Integer> partners(int rank, int size) {
        return IntStream.range(0, size)
                .filter(peer -> peer != rank && Liveness.arePartners(rank, peer, size))
                .boxed()
                .toList();
    }
}
