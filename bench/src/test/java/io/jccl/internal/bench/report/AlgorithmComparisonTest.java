package io.jccl.internal.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AlgorithmComparisonTest {
    private final AlgorithmComparison comparison = new AlgorithmComparison();

    @Test
    void twoStraightLinesCrossWhereTheyMeet() {
        for (long bytes = 1; bytes <= 1 << 20; bytes *= 4) {
            comparison.add("ring", bytes, 3100.0 + bytes);
            comparison.add("tree", bytes, 100.0 + 2 * bytes);
        }
        assertThat(comparison.leads())
                .containsExactly(new AlgorithmComparison.Lead("tree", 1), new AlgorithmComparison.Lead("ring", 3000));
        assertThat(comparison.verdict()).isEqualTo("tree is fastest up to about 2.9 KiB, then ring.");
    }

    @Test
    void noiseBetweenEqualsAndASizeThatOneMissedAreNoCrossovers() {
        comparison.add("ring", 8, 100);
        comparison.add("tree", 8, 101);
        comparison.add("ring", 16, 101);
        comparison.add("tree", 16, 100);
        comparison.add("tree", 32, 1);
        assertThat(comparison.verdict()).startsWith("ring is fastest at every size");
    }
}
