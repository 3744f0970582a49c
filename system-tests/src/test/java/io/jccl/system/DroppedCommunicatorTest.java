package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.DroppedCommunicators;
import io.jccl.system.support.ProcessRanks;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DroppedCommunicatorTest {
    @Test
    void itLivesAsLongAsItsViewsAndItsBuffersAsLongAsTheyAreHeld() throws Exception {
        assertThat(ProcessRanks.run(1, Map.of(), ProcessRanks.quickCommand(DroppedCommunicators.class))
                        .getFirst())
                .contains("Rank 1 (", "has dropped its communicator without closing it")
                .endsWith("Nothing is left.\n");
    }
}
