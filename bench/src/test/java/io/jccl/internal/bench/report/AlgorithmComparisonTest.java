package io.jccl.internal.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AlgorithmComparisonTest {
    private final AlgorithmComparison race = new AlgorithmComparison();

    @Test
    void twoStraightLinesCrossWhereTheyMeet() {
        for (long bytes = 1; bytes <= 1 << 20; bytes *= 4) {
            race.add("ring", bytes, 3100.0 + bytes);
            race.add("tree", bytes, 100.0 + 2 * bytes);
        }
        assertThat(race.leads())
                .containsExactly(new AlgorithmComparison.Lead("tree", 1), new AlgorithmComparison.Lead("ring", 3000));
        assertThat(race.verdict()).isEqualTo("tree is fastest up to about 2.9 KiB, then ring.");
    }

    @Test
    void noiseBetweenEqualsAndASizeThatOneMissedAreNoCrossovers() {
        race.add("ring", 8, 100);
        race.add("tree", 8, 101);
        race.add("ring", 16, 101);
        race.add("tree", 16, 100);
        race.add("tree", 32, 1);
        assertThat(race.verdict()).startsWith("ring is fastest at every size");
    }
}
