package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.schedule.Collective;
import io.jccl.system.support.Case;
import io.jccl.system.support.Elements;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import io.jccl.system.support.Wiring;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of docs/reference/numerics.md, through whole calls. */
class NumericsTest {
    /** A vector body and a scalar tail, in each of several chunks. */
    private static final int COUNT = 1031;

    private static final Map<DataType, Long> LARGEST_FINITE = Map.of(
            DataType.FLOAT64, Double.doubleToLongBits(Double.MAX_VALUE),
            DataType.FLOAT32, 0x7F7FFFFFL,
            DataType.BFLOAT16, 0x7F7FL,
            DataType.FLOAT16, 0x7BFFL,
            DataType.FLOAT8_E4M3, 0x7EL,
            DataType.FLOAT8_E5M2, 0x7BL);

    @ParameterizedTest
    @ValueSource(ints = {3, 7, 8})
    void averagesOfFiniteFloatsNeitherOverflowNorVanish(int ranks) {
        LocalRanks.runOnce(ranks, Wiring.MIXED, comm -> {
            for (String algorithm : Case.ALGORITHMS) {
                long sixtyThousand = Elements.ofDouble(DataType.FLOAT16, 60_000);
                assertThat(allReduce(comm, algorithm, DataType.FLOAT16, sixtyThousand, ReduceOp.AVG))
                        .containsOnly(sixtyThousand);
                LARGEST_FINITE.forEach((type, largest) -> {
                    long[] mean = allReduce(comm, algorithm, type, largest, ReduceOp.AVG);
                    if (type.byteSize() < Float.BYTES) {
                        assertThat(mean).containsOnly(largest);
                        assertThat(allReduce(comm, algorithm, type, 1, ReduceOp.AVG))
                                .containsOnly(1);
                    } else {
                        assertThat(Arrays.stream(mean)).allMatch(bits -> bits <= largest && bits >= largest - ranks);
                    }
                });
            }
        });
    }

    @Test
    void reproducibleModeRoundsNarrowSumsOnce() {
        try (LocalRanks job =
                LocalRanks.start(8, rank -> Wiring.SHM.builder(rank).reproducible(true))) {
            job.run(comm -> {
                long mine = Elements.ofDouble(DataType.BFLOAT16, comm.rank() == 0 ? 256 : 1);
                for (String algorithm : Case.ALGORITHMS) {
                    assertThat(allReduce(comm, algorithm, DataType.BFLOAT16, mine, ReduceOp.SUM))
                            .containsOnly(Elements.ofDouble(DataType.BFLOAT16, 264));
                }
            });
        }
    }

    @Test
    void theAverageOfIntegersDoesNotWrapAndIsRoundedTowardZero() {
        LocalRanks.runOnce(2, Wiring.SHM, comm -> {
            assertThat(allReduce(comm, "ring", DataType.INT8, 100, ReduceOp.AVG))
                    .containsOnly(100);
            assertThat(allReduce(comm, "ring", DataType.UINT8, 100, ReduceOp.AVG))
                    .containsOnly(100);
            assertThat(allReduce(comm, "ring", DataType.INT64, -3L * comm.rank(), ReduceOp.AVG))
                    .containsOnly(-1);
        });
    }

    @Test
    void minAndMaxPropagateNanFromAnyRankAndOrderTheZeros() {
        LocalRanks.runOnce(4, Wiring.MIXED, comm -> {
            for (String algorithm : Case.ALGORITHMS) {
                for (int odd = 0; odd < comm.size(); odd++) {
                    boolean mine = comm.rank() == odd;
                    for (ReduceOp op : List.of(ReduceOp.MIN, ReduceOp.MAX)) {
                        long one = Elements.ofDouble(DataType.FLOAT32, comm.rank() + 1);
                        assertThat(allReduce(comm, algorithm, DataType.FLOAT32, mine ? 0xFFC12345L : one, op))
                                .containsOnly(0x7FC00000L);
                        assertThat(allReduce(comm, algorithm, DataType.FLOAT16, mine ? 0x7E01 : 0x3C00, op))
                                .containsOnly(0x7E00);
                    }
                    long minusZero = 0x80000000L;
                    assertThat(allReduce(comm, algorithm, DataType.FLOAT32, mine ? minusZero : 0, ReduceOp.MIN))
                            .containsOnly(minusZero);
                    assertThat(allReduce(comm, algorithm, DataType.FLOAT32, mine ? 0 : minusZero, ReduceOp.MAX))
                            .containsOnly(0);
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "ring", "tree", "halving", "direct", "hierarchical"})
    void allRanksAndAllRerunsGetTheSameBitsWhateverTheTiming(String algorithm) {
        Set<Integer> hashes = ConcurrentHashMap.newKeySet();
        for (int job = 0; job < 2; job++) {
            LocalRanks.runOnce(4, Wiring.MIXED, comm -> {
                SplittableRandom delays = new SplittableRandom();
                for (int rerun = 0; rerun < 50; rerun++) {
                    float[] values = orderSensitive(comm.rank(), COUNT);
                    LockSupport.parkNanos(delays.nextInt(300_000));
                    comm.using(algorithm).allReduce(values, ReduceOp.SUM);
                    hashes.add(Arrays.hashCode(values));
                }
            });
        }
        assertThat(hashes).hasSize(1);
    }

    @Test
    void onlyReproducibleModeGivesOneHashForAllAlgorithmsTransportsTilesAndSizes() {
        assertThat(hashesOfFirstElements(false))
                .as("the inputs do depend on the order")
                .hasSizeGreaterThan(1);

        float[] expected = new float[COUNT];
        for (int rank = 0; rank < 4; rank++) {
            float[] input = orderSensitive(rank, COUNT);
            for (int i = 0; i < COUNT; i++) {
                expected[i] += input[i];
            }
        }
        assertThat(hashesOfFirstElements(true)).containsExactly(Arrays.hashCode(expected));
    }

    @ParameterizedTest
    @EnumSource(names = {"BROADCAST", "REDUCE", "ALL_GATHER", "REDUCE_SCATTER", "ALL_REDUCE"})
    void everyAlgorithmIsRightOnUnevenHostsWithEveryRoot(Collective collective) {
        for (int[] hosts : new int[][] {{1, 3}, {7, 8}}) {
            int ranks = hosts[0] + hosts[1];
            try (LocalRanks job =
                    LocalRanks.start(ranks, rank -> Wiring.MIXED.builder(rank).hostId("host" + (rank < hosts[0])))) {
                job.run(comm -> {
                    for (String algorithm : Case.ALGORITHMS) {
                        for (int root = 0; root < ranks; root++) {
                            int count = new int[] {0, 1, ranks - 1, ranks + 1, 1023, 1025}[root % 6];
                            new Case(
                                            collective,
                                            algorithm,
                                            DataType.INT32,
                                            Op.AVG,
                                            count,
                                            false,
                                            root % 4 < 2,
                                            Memory.NATIVE,
                                            root)
                                    .check(comm);
                        }
                    }
                });
            }
        }
    }

    private static Set<Integer> hashesOfFirstElements(boolean reproducible) {
        Set<Integer> hashes = ConcurrentHashMap.newKeySet();
        for (Wiring wiring : Wiring.values()) {
            for (int slotBytes : new int[] {4096, 65_536}) {
                try (LocalRanks job = LocalRanks.start(
                        4, rank -> wiring.builder(rank).slotBytes(slotBytes).reproducible(reproducible))) {
                    job.run(comm -> Case.ALGORITHMS.forEach(algorithm -> addHashes(comm, algorithm, hashes)));
                }
            }
        }
        return hashes;
    }

    private static void addHashes(Communicator comm, String algorithm, Set<Integer> hashes) {
        for (int count : new int[] {COUNT, 50_000}) {
            float[] plain = orderSensitive(comm.rank(), count);
            float[] fused = plain.clone();
            float[] windowed = plain.clone();
            comm.using(algorithm).allReduce(plain, ReduceOp.SUM);
            comm.group(calls -> {
                calls.using(algorithm).allReduce(new float[77], ReduceOp.SUM);
                calls.using(algorithm).allReduce(fused, ReduceOp.SUM);
            });
            CommBuffer shared = comm.allocate(DataType.FLOAT32, count);
            comm.copy(CommBuffer.of(windowed), shared);
            comm.using(algorithm).allReduce(shared, ReduceOp.SUM);
            comm.copy(shared, CommBuffer.of(windowed));
            for (float[] result : List.of(plain, fused, windowed)) {
                hashes.add(Arrays.hashCode(Arrays.copyOf(result, COUNT)));
            }
        }
    }

    /** Across four ranks, each element is a rotation of 1e8, 1, -1e8, 1. */
    private static float[] orderSensitive(int rank, int count) {
        float[] terms = {1e8f, 1, -1e8f, 1};
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = terms[(rank + i) % terms.length];
        }
        return values;
    }

    private static long[] allReduce(Communicator comm, String algorithm, DataType type, long bits, ReduceOp op) {
        long[] elements = new long[COUNT];
        Arrays.fill(elements, bits);
        byte[] bytes = Elements.toBytes(type, elements);
        comm.using(algorithm).allReduce(CommBuffer.of(bytes, type), op);
        return Elements.ofBytes(type, bytes);
    }
}
