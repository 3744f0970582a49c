package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.support.Guest;
import io.jccl.system.support.ProcessRanks;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An example on the devices of scripts/rdma-vm. It is not a test class, so rdma.bats puts it on the class path. */
@Tag("rdma")
class RdmaExampleTest {
    @Test
    void itRunsUnchanged() throws Exception {
        Map<String, String> environment = Map.of("JCCL_TRANSPORT", "ib", "NCCL_IB_HCA", "rxe0", "JCCL_DEBUG", "INFO");
        try (ProcessRanks job =
                ProcessRanks.start(2, environment, Guest.javaCommand(Class.forName("HelloAllReduce")))) {
            assertThat(job.awaitSuccess())
                    .allSatisfy(output -> assertThat(output)
                            .contains("has the RDMA ports [rxe0:1 (", ", ib to rank", "of 2 has the sum 3"));
        }
    }
}
