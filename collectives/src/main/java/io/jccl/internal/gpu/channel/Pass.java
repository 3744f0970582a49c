package io.jccl.internal.gpu.channel;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.api.BuiltInOp;
import io.jccl.internal.api.PreMultipliedSum;
import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.ChannelLayout;
import java.util.List;
import org.agrona.collections.LongArrayList;

/**
 * One rank's part in a call, which the kernels repeat for each tile. The moves of a stage wait for their slots
 * together.
 *
 * @param ranks by how many an average divides
 */
record Pass(long signature, DataType type, ReduceOp op, int ranks, List<List<Move>> stages) {
    long longestBytes() {
        long longest = 0;
        for (List<Move> stage : stages) {
            for (Move move : stage) {
                longest = Math.max(longest, move.bytes());
            }
        }
        return longest;
    }

    /** Returns the fastest kernel that can run it with polling. */
    ChannelKernel lanesKernel() {
        return !hasOnlySums()
                ? ChannelKernel.LANES_OF_ANY
                : switch (type) {
                    case FLOAT16 -> ChannelKernel.LANES_OF_FLOAT16;
                    case BFLOAT16 -> ChannelKernel.LANES_OF_BFLOAT16;
                    default -> ChannelKernel.LANES_OF_FLOAT32;
                };
    }

    /** Returns the fastest kernel that can run a phase of it. */
    ChannelKernel phaseKernel() {
        return !hasOnlySums()
                ? ChannelKernel.PHASE_OF_ANY
                : switch (type) {
                    case FLOAT16 -> ChannelKernel.PHASE_OF_FLOAT16;
                    case BFLOAT16 -> ChannelKernel.PHASE_OF_BFLOAT16;
                    default -> ChannelKernel.PHASE_OF_FLOAT32;
                };
    }

    /** Returns whether it only copies, or sums or averages gradients. The kernels for that are the faster ones. */
    private boolean hasOnlySums() {
        boolean ofGradients = type == DataType.FLOAT32 || type == DataType.BFLOAT16 || type == DataType.FLOAT16;
        return op instanceof BuiltInOp && (ofGradients ? op == BuiltInOp.SUM || op == BuiltInOp.AVG : !reduces());
    }

    private boolean reduces() {
        return stages.stream()
                .flatMap(List::stream)
                .anyMatch(move -> move.input() != 0 && move.from() != ChannelLayout.NOBODY);
    }

    Pass only(List<Move> stage) {
        return new Pass(signature, type, op, ranks, List.of(stage));
    }

    /** Appends the structs Pass and Move of {@code moves.cuh}. */
    void appendTo(LongArrayList words) {
        int moves = 0;
        for (List<Move> stage : stages) {
            moves += stage.size();
        }
        appendHeader(words, signature, longestBytes(), type, op, moves, ranks);
        for (int index = 0; index < stages.size(); index++) {
            List<Move> stage = stages.get(index);
            long left = stage.size();
            long defersCredits = defersCredits(index) ? 1L << 32 : 0;
            for (Move move : stage) {
                words.addLong(move.input());
                words.addLong(move.output());
                words.addLong(move.bytes());
                words.addLong(move.from() | move.to() << 8 | move.firstInputs() << 16 | left-- << 24 | defersCredits);
            }
        }
    }

    /** A stage that only receives would need a fence just for its credits. The next tile's first stage has one. */
    private boolean defersCredits(int stage) {
        return stage > 0
                && stage == stages.size() - 1
                && stages.getLast().stream().allMatch(move -> move.to() == ChannelLayout.NOBODY)
                && stages.getFirst().stream().allMatch(move -> move.from() == ChannelLayout.NOBODY);
    }

    /** Appends only the struct Pass. */
    static void appendHeader(
            LongArrayList words, long signature, long longestBytes, DataType type, ReduceOp op, int moves, int ranks) {
        words.addLong(signature);
        words.addLong(longestBytes);
        words.addLong(factorBits(type, op));
        int scales = op instanceof PreMultipliedSum ? 1 : 0;
        BuiltInOp combination = op instanceof BuiltInOp builtIn ? builtIn : BuiltInOp.SUM;
        words.addLong(
                type.ordinal() | combination.ordinal() << 8 | scales << 16 | (long) moves << 24 | (long) ranks << 32);
    }

    private static long factorBits(DataType type, ReduceOp op) {
        if (!(op instanceof PreMultipliedSum(double factor))) {
            return 0;
        }
        return type.isFloatingPoint() ? Double.doubleToRawLongBits(factor) : (long) factor;
    }
}
