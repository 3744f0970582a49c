package io.jccl.internal.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.algorithm.LinkCosts;
import io.jccl.internal.util.Wire;
import io.jccl.schedule.LinkCost;
import java.util.List;
import org.junit.jupiter.api.Test;

class CoverageTest {
    @Test
    void theWorstOfEachFigureCountsAndSurvivesTheWire() {
        Coverage sluggish = new Coverage(List.of(), List.of(new LinkCost(50, 1, 40_000)), false, 4096, "", "");
        Coverage narrow = new Coverage(List.of(), List.of(new LinkCost(2, 3, 9_000)), false, 4096, "a gap", "");
        Coverage received = Wire.decode(Wire.encode(narrow, Coverage::write), Coverage::read);

        assertThat(received).isEqualTo(narrow);
        assertThat(Coverage.slowest(List.of(sluggish, received), false))
                .isEqualTo(new LinkCosts(LinkCost.LOOPBACK, new LinkCost(50, 3, 9_000), false));
    }
}
