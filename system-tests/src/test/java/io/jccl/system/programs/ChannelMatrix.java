package io.jccl.system.programs;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.schedule.Collective;
import io.jccl.system.support.Case;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import io.jccl.system.support.Wiring;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** One rank that checks every collective, type and operation on GPU channels. Its argument is whether it acts apart. */
public final class ChannelMatrix {
    private static final int[] COUNTS = {0, 1, 67, 1030, 9001, 150_001};

    /** Scans are staged, like custom operations. {@link CollectiveMatrix#runOnGpus} has them. */
    private static final List<Collective> ON_CHANNELS =
            Stream.of(Collective.values()).filter(each -> !each.isScan()).toList();

    private ChannelMatrix() {}

    public static void main(String[] arguments) {
        int rank = Integer.parseInt(System.getenv("JCCL_RANK"));
        boolean forced = Boolean.parseBoolean(arguments[0]);
        try (Communicator comm =
                Wiring.SHM.builder(rank).transport("nvlink").p2pForce(forced).connect()) {
            run(comm, List.of(Memory.IN_STREAM, Memory.IN_GRAPH, Memory.IN_GRAPH, Memory.DEVICE), 2 * COUNTS.length);
            checkBits(comm);
        }
        try (Communicator comm = Wiring.MIXED.builder(rank).p2pForce(forced).connect()) {
            runAcrossHosts(comm);
        }
        System.out.println("right");
    }

    /** Crosses collective and algorithm with so many draws of everything else. */
    public static void run(Communicator comm, List<Memory> memories, int draws) {
        SplittableRandom random = new SplittableRandom(comm.size());
        int cases = 0;
        for (Collective collective : ON_CHANNELS) {
            for (String algorithm : List.of("auto", "ring")) {
                for (int draw = 0; draw < draws; draw++) {
                    DataType type = DataType.values()[random.nextInt(DataType.values().length)];
                    List<Op> ops =
                            Op.on(type).stream().filter(op -> op != Op.CUSTOM).toList();
                    new Case(
                                    collective,
                                    algorithm,
                                    type,
                                    ops.get(random.nextInt(ops.size())),
                                    COUNTS[(++cases + collective.ordinal()) % COUNTS.length],
                                    random.nextInt(3) == 0,
                                    random.nextBoolean(),
                                    memories.get(random.nextInt(memories.size())),
                                    random.nextInt(1 << 20))
                            .check(comm);
                }
            }
        }
    }

    /** Makes calls whose blocks have so many bytes, so that each channel can be given several tiles. */
    public static void runLong(Communicator comm, int blockBytes) {
        List<DataType> types = List.of(DataType.FLOAT32, DataType.BFLOAT16, DataType.FLOAT16, DataType.INT64);
        List<Collective> collectives = List.of(
                Collective.ALL_REDUCE,
                Collective.REDUCE_SCATTER,
                Collective.ALL_GATHER,
                Collective.REDUCE,
                Collective.ALL_TO_ALL);
        int seed = 0;
        for (String algorithm : List.of("auto", "ring")) {
            for (Collective collective : collectives) {
                DataType type = types.get(seed++ % types.size());
                int chunks = collective == Collective.ALL_REDUCE ? comm.size() : 1;
                int count = chunks * blockBytes / type.byteSize() + 3;
                boolean uneven = collective == Collective.ALL_TO_ALL;
                new Case(collective, algorithm, type, Op.SUM, count, uneven, seed % 3 == 0, Memory.IN_STREAM, seed)
                        .check(comm);
            }
        }
    }

    public static void runAcrossHosts(Communicator comm) {
        int seed = 0;
        for (DataType type : List.of(DataType.FLOAT32, DataType.BFLOAT16, DataType.INT64)) {
            for (Op op : List.of(type.isFloatingPoint() ? Op.AVG : Op.MAX, Op.PRE_MULTIPLIED_SUM)) {
                Memory memory = ++seed % 2 == 0 ? Memory.IN_STREAM : Memory.IN_GRAPH;
                new Case(Collective.ALL_REDUCE, "auto", type, op, 20_011, false, seed % 3 == 0, memory, seed)
                        .check(comm);
                assertThat(comm.lastAlgorithm()).isEqualTo("hierarchical");
            }
        }
        String neighbour = "link." + (comm.rank() + 2) % comm.size() + ".sentBytes";
        if (comm.rank() + 2 < comm.size()) {
            assertThat(comm.counters().get(neighbour)).isLessThan(10_000);
        }
    }

    /** Flagged packs and slots both reduce in rank order, and so must give the host's bits. */
    private static void checkBits(Communicator comm) {
        int seed = 0;
        for (DataType type : DataType.values()) {
            for (Op op : Op.on(type).stream().filter(op -> op != Op.CUSTOM).toList()) {
                int count = ++seed % 2 == 0 ? 901 : 20_011;
                new Case(Collective.ALL_REDUCE, "direct", type, op, count, false, false, Memory.IN_GRAPH, seed)
                        .checkInRankOrder(comm);
            }
        }
    }
}
