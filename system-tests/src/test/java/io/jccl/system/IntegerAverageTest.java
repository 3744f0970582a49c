package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.system.programs.Chain;
import io.jccl.system.support.Case;
import io.jccl.system.support.Elements;
import io.jccl.system.support.Gpu;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Wiring;
import java.io.File;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The average of integers is the true mean, rounded toward zero. {@link GpuContract} has it on GPUs. */
class IntegerAverageTest {
    static final List<DataType> INTEGERS =
            Stream.of(DataType.values()).filter(type -> !type.isFloatingPoint()).toList();
    static final List<Collective> REDUCTIONS =
            List.of(Collective.ALL_REDUCE, Collective.REDUCE, Collective.REDUCE_SCATTER);

    /** Averages, in one group, each pair of the type's extremes: rank 0 has the one, and all others the other. */
    static void checkExtremes(Communicator comm, String algorithm, DataType type, Memory memory) {
        long sign = 1L << (Byte.SIZE * type.byteSize() - 1);
        long[] extremes = {0, 1, -1, -2, sign, sign + 1, sign - 1, sign - 2};
        int count = extremes.length * extremes.length;
        long[][] inputs = {new long[count], new long[count]};
        Arrays.setAll(inputs[0], i -> extremes[i / extremes.length]);
        Arrays.setAll(inputs[1], i -> extremes[i % extremes.length]);
        byte[] bytes = Elements.toBytes(type, inputs[Math.min(comm.rank(), 1)]);
        CommBuffer host = CommBuffer.of(MemorySegment.ofArray(bytes), type);
        CommBuffer values = memory == Memory.DEVICE
                ? comm.allocateOnDevice(Gpu.of(comm.rank()), type, count)
                : comm.allocate(type, count);
        comm.copy(host, values);
        // A fused group is staged, which the tests of kernels forbid.
        int parts = memory == Memory.DEVICE ? 1 : 2;
        comm.group(group -> IntStream.range(0, parts)
                .forEach(part -> group.using(algorithm)
                        .allReduce(values.slice((long) part * count / parts, count / parts), ReduceOp.AVG)));
        comm.copy(values, host);
        assertThat(Elements.ofBytes(type, bytes))
                .as("%s by %s", type, algorithm)
                .isEqualTo(IntStream.range(0, count)
                        .mapToLong(i -> Elements.mean(type, comm.size(), rank -> inputs[Math.min(rank, 1)][i]))
                        .toArray());
    }

    @ParameterizedTest
    @CsvSource({"1, SHM", "2, SOCKET", "3, SHM", "6, MIXED"})
    void everyAlgorithmGivesItForEveryTypeAndReduction(int ranks, Wiring wiring) {
        LocalRanks.runOnce(ranks, wiring, comm -> {
            int seed = 0;
            for (String algorithm : Case.ALGORITHMS) {
                for (DataType type : INTEGERS) {
                    checkExtremes(comm, algorithm, type, Memory.ALLOCATED);
                    for (Collective collective : REDUCTIONS) {
                        seed++;
                        int count = seed % 11 == 0 ? 0 : 1100;
                        Memory memory = seed % 4 == 0 ? Memory.VARIED : Memory.ALLOCATED;
                        new Case(collective, algorithm, type, Op.AVG, count, seed % 2 == 0, seed % 5 < 2, memory, seed)
                                .check(comm);
                        assertThat(algorithm).isIn("auto", comm.lastAlgorithm());
                    }
                }
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"ALL_REDUCE, INT8, 1100000", "REDUCE, UINT64, 270000", "REDUCE_SCATTER, INT32, 200000"})
    void aLongCallIsWidenedInPieces(Collective collective, DataType type, int count) {
        Case call = new Case(collective, "ring", type, Op.AVG, count, true, true, Memory.VARIED, 1);
        try (LocalRanks job =
                LocalRanks.start(3, rank -> Wiring.SHM.builder(rank).slotBytes(1 << 18))) {
            job.run(call::check);
        }
    }

    @Test
    void aUsersOwnAlgorithmGivesItToo(@TempDir Path folder) throws Exception {
        Path services = Files.createDirectories(folder.resolve("META-INF/services"));
        Files.writeString(services.resolve(Algorithm.class.getName()), Chain.class.getName());
        List<String> command = ProcessRanks.quickCommand(Chain.class);
        int classPath = command.indexOf("-cp") + 1;
        command.set(classPath, command.get(classPath) + File.pathSeparator + folder);
        assertThat(ProcessRanks.run(1, Map.of(), command)).containsExactly("chain\n");
    }
}
