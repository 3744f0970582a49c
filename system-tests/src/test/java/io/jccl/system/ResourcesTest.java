package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.system.programs.AllToAll;
import io.jccl.system.programs.Churn;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Descriptors, threads and mappings, and more ranks than cores. */
@Tag("heavy")
class ResourcesTest {
    @Test
    void aThousandCommunicatorsLeaveNothingBehindHoweverTheyEnd() throws Exception {
        assertThat(ProcessRanks.run(1, Map.of(), ProcessRanks.quickCommand(Churn.class)))
                .containsOnly("");
    }

    @Test
    void eightRanksOnFewerCoresGetThroughManySmallCalls() {
        LocalRanks.runOnce(8, Wiring.SHM, comm -> {
            for (int call = 0; call < 10_000; call++) {
                int[] value = {call + comm.rank()};
                comm.allReduce(value, ReduceOp.MAX);
                assertThat(value[0]).isEqualTo(call + 7);
            }
        });
    }

    @Test
    void thirtyTwoRanksFitIn128DescriptorsOnSharedMemory() throws Exception {
        assertThat(allToAllWithOneRankUnderALimit("shm", 128)).containsOnlyNulls();
    }

    @Test
    void runningOutOfDescriptorsNamesTheLimitAndTheNeedOnAllRanks() throws Exception {
        assertThat(allToAllWithOneRankUnderALimit("socket", 128))
                .allSatisfy(error -> assertThat(error)
                        .hasMessageContainingAll("Rank 31", "limit of 128 file descriptors")
                        .hasMessageFindingMatch("ulimit -n: \\d+ are enough"));
    }

    /**
     * The last rank is a process, and the others are threads of the test. Returns what those threw. A TCP link has four
     * sockets.
     */
    private static List<Throwable> allToAllWithOneRankUnderALimit(String transport, int limit) throws Exception {
        try (ProcessRanks job = new ProcessRanks()) {
            List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n " + limit + " && exec \"$@\"", "sh"));
            command.addAll(ProcessRanks.quickCommand(AllToAll.class));
            job.add(
                    31,
                    32,
                    Map.of(
                            "JCCL_TRANSPORT",
                            transport,
                            "JCCL_NSOCKS_PERTHREAD",
                            "4",
                            "JCCL_SECRET",
                            "a test of limits"),
                    command);
            List<Throwable> errors = Threads.errors(31, rank -> {
                try (Communicator comm = Wiring.SHM
                        .builder(rank)
                        .transport(transport)
                        .sockets(4)
                        .rank(rank)
                        .size(32)
                        .rendezvous(job.rendezvous())
                        .secret("a test of limits")
                        .connect()) {
                    AllToAll.CALL.check(comm);
                    comm.barrier();
                    return true;
                }
            });
            assertThat(job.awaitExit(0) == 0).as(job.output(0)).isEqualTo(errors.getFirst() == null);
            return errors;
        }
    }
}
