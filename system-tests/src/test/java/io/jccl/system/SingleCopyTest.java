package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.schedule.Collective;
import io.jccl.system.programs.ForbiddenReads;
import io.jccl.system.support.Case;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Wiring;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The collectives that only copy need no slots, on the caller's native buffers or on those from allocate. */
class SingleCopyTest {
    private static final int BYTES = 40_004;
    private static final List<Collective> COPYING = List.of(
            Collective.BROADCAST, Collective.ALL_GATHER, Collective.GATHER, Collective.SCATTER, Collective.ALL_TO_ALL);

    @ParameterizedTest
    @CsvSource({"2, NATIVE", "3, NATIVE", "2, ALLOCATED", "3, ALLOCATED"})
    void onlyAddressesPassThroughSlots(int ranks, Memory memory) {
        try (LocalRanks job =
                LocalRanks.start(ranks, rank -> Wiring.SHM.builder(rank).singleCopy(true))) {
            job.run(comm -> {
                for (int seed = 0; seed < 2 * ranks; seed++) {
                    for (Collective collective : COPYING) {
                        check(comm, collective, memory, seed);
                    }
                }
                assertThat(bytesThroughSlots(comm)).isLessThan(BYTES);
                assertThat(comm.counters().get("singleCopy.bytes") > 0).isEqualTo(memory == Memory.NATIVE);
            });
        }
    }

    @Test
    void unlessItIsForcedBothWaysAreTried() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            for (int seed = 0; seed < 4; seed++) {
                check(comm, Collective.ALL_GATHER, Memory.NATIVE, seed);
            }
            assertThat(comm.counters()).containsEntry("singleCopy.bytes", 2L * BYTES);
            assertThat(bytesThroughSlots(comm) / BYTES).isEqualTo(2);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneRankWithAnArrayOrWithoutTheSettingKeepsAllToSlots(boolean hasArray) {
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).singleCopy(hasArray || rank == 0))) {
            job.run(comm -> {
                Memory memory = hasArray && comm.rank() == 1 ? Memory.HEAP : Memory.NATIVE;
                for (Collective collective : COPYING) {
                    check(comm, collective, memory, 0);
                    check(comm, collective, memory, 1);
                }
                assertThat(comm.counters()).containsEntry("singleCopy.bytes", 0L);
            });
        }
    }

    /** In the call in which rank 1 is first refused, rank 0 still reads, and then both start again through slots. */
    @ParameterizedTest
    @CsvSource({"0, 0, 0", "2, 2, 1"})
    void processesFallBackToSlotsWhenTheSystemRefuses(String firstRefusal, int readsOfRank0, int readsOfRank1)
            throws Exception {
        Path yama = Path.of("/proc/sys/kernel/yama/ptrace_scope");
        assumeThat(Files.exists(yama) ? Files.readString(yama).strip() : "0").isEqualTo("0");

        List<String> command = ProcessRanks.quickCommand(ForbiddenReads.class, firstRefusal);
        assertThat(ProcessRanks.run(2, Map.of("JCCL_SINGLE_COPY", "1"), command))
                .containsExactly(readsOfRank0 + "\n", readsOfRank1 + "\n");
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // Rank 1 closes it in the middle of the call.
    void noRankSucceedsWithWhatItReadFromAFreedBuffer() {
        Arena roots = Arena.ofShared();
        try (LocalRanks job =
                LocalRanks.start(2, rank -> Wiring.SHM.builder(rank).singleCopy(true))) {
            Communicator root = job.comms().getFirst();
            List<Throwable> errors = job.errors(comm -> {
                Arena arena = comm.rank() == 0 ? roots : Arena.ofAuto();
                CommBuffer buffer = CommBuffer.of(arena.allocate(BYTES), DataType.INT8);
                if (comm.rank() == 1) {
                    Eventually.holds(
                            "the root has sent its address", root::counters, () -> bytesThroughSlots(root) > 0);
                    roots.close();
                }
                comm.broadcast(buffer, 0);
            });

            assertThat(errors.getFirst()).isInstanceOf(IllegalStateException.class);
            assertThat(errors.getLast()).isInstanceOf(CommException.class);
        }
    }

    /** The seed picks the root, and whether the call is in place. */
    private static void check(Communicator comm, Collective collective, Memory memory, int seed) {
        new Case(collective, "auto", DataType.INT8, Op.SUM, BYTES, false, seed / comm.size() == 0, memory, seed)
                .check(comm);
    }

    private static long bytesThroughSlots(Communicator comm) {
        return comm.counters().entrySet().stream()
                .filter(counter -> counter.getKey().endsWith(".sentBytes"))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }
}
