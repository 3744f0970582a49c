package io.jccl.internal.gpu.channel;

import io.jccl.internal.algorithm.GpuAlgorithms;
import io.jccl.internal.call.Blocks;
import io.jccl.internal.device.ChannelLayout;
import io.jccl.internal.model.Tiling;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.Step;
import io.jccl.schedule.Topology;
import java.util.ArrayList;
import java.util.List;

/**
 * A rank's schedule of a direct or ring algorithm, in the form in which the channel kernels run it. Neighbouring steps
 * that only send, or only receive, become one stage. The kernels rely on a stage's steps all reducing or all copying.
 * That holds since only reductions scale their input, and those have no step that merely copies it to the output. It
 * serves calls of any size. Immutable.
 */
final class Stages {
    private record BareStep(
            int block, int slice, boolean readsInput, boolean writesOutput, int from, int to, int firstInputs) {
        boolean reduces() {
            return readsInput && from != ChannelLayout.NOBODY;
        }
    }

    /** The block of a signal. */
    private static final int NO_BLOCK = -1;

    private final Collective collective;
    private final int slices;
    private final List<List<BareStep>> stages = new ArrayList<>();

    /**
     * Takes the members in the order in which the algorithm is to see them, and this rank's and the root's member
     * numbers.
     */
    Stages(Algorithm algorithm, Collective collective, List<Integer> order, int self, int root) {
        this.collective = collective;
        Role role = new Role(collective, Topology.oneHost(order.size()), order.indexOf(self), order.indexOf(root));
        Schedule schedule = algorithm.schedule(role);
        slices = schedule.slices();
        // In a ring, a partial result gains an input at each hop.
        int partialInputs =
                collective == Collective.REDUCE ? Math.floorMod(role.rank() - role.root() - 1, role.size()) : 1;
        for (Step step : schedule.lanes().getFirst()) {
            int chunk = step.chunks().isEmpty() ? NO_BLOCK : step.chunks().getFirst();
            int block =
                    chunk == NO_BLOCK || collective.blocks(role.size()) == 1 ? Math.min(chunk, 0) : order.get(chunk);
            // With the input first, the sources are in rank order.
            boolean inRankOrder = step.sources().size() > 1 && step.sources().getFirst() == Local.INPUT;
            int from = inRankOrder ? ChannelLayout.EVERYBODY : peerIn(step.sources(), order);
            BareStep bare = new BareStep(
                    block,
                    chunk % slices,
                    step.sources().contains(Local.INPUT),
                    step.sinks().contains(Local.OUTPUT),
                    from,
                    peerIn(step.sinks(), order),
                    algorithm.equals(GpuAlgorithms.CHANNEL_RING) ? partialInputs : 1);
            partialInputs += bare.reduces() ? 1 : 0;
            add(bare);
        }
    }

    Pass bind(LocalCall call, int ranks) {
        List<List<Move>> moves = new ArrayList<>(stages.size());
        for (List<BareStep> stage : stages) {
            List<Move> bound = new ArrayList<>(stage.size());
            for (BareStep step : stage) {
                bound.add(bind(step, call));
            }
            moves.add(bound);
        }
        return new Pass(call.signature(), call.type(), call.op(), ranks, moves);
    }

    private Move bind(BareStep step, LocalCall call) {
        if (step.block() == NO_BLOCK) {
            return new Move(0, 0, 0, step.from(), step.to(), 1);
        }
        long blockBytes = (step.readsInput() ? call.inputBlocks() : call.outputBlocks()).bytes(step.block());
        long stride = Tiling.stride(blockBytes, slices);
        long start = step.slice() * stride;
        long input = step.readsInput()
                ? call.input() + start + startOf(step, collective.input(true), call.inputBlocks())
                : 0;
        long output = step.writesOutput()
                ? call.output() + start + startOf(step, collective.output(true), call.outputBlocks())
                : 0;
        boolean isInPlaceAlready = step.from() == ChannelLayout.NOBODY && input == output;
        long bytes =
                isInPlaceAlready && step.to() == ChannelLayout.NOBODY ? 0 : Tiling.piece(blockBytes, start, stride);
        return new Move(
                input,
                isInPlaceAlready ? 0 : output,
                bytes,
                step.from(),
                step.to(),
                step.reduces() ? step.firstInputs() : 1);
    }

    private static long startOf(BareStep step, Collective.Extent extent, Blocks blocks) {
        return extent == Collective.Extent.ALL_BLOCKS ? blocks.start(step.block()) : 0;
    }

    private void add(BareStep step) {
        List<BareStep> joined = new ArrayList<>(stages.isEmpty() ? List.of() : stages.getLast());
        joined.add(step);
        boolean fits = joined.size() > 1
                && (joined.stream().allMatch(each -> each.from() == ChannelLayout.NOBODY)
                        || joined.stream().allMatch(each -> each.to() == ChannelLayout.NOBODY && !each.reduces()));
        if (fits) {
            stages.getLast().add(step);
        } else {
            stages.add(new ArrayList<>(List.of(step)));
        }
    }

    /** In these algorithms, a step with several links has one with every peer. */
    private static int peerIn(List<Place> places, List<Integer> order) {
        List<Place> links = places.stream().filter(Place.Link.class::isInstance).toList();
        return switch (links.size()) {
            case 0 -> ChannelLayout.NOBODY;
            case 1 -> order.get(((Place.Link) links.getFirst()).peer());
            default -> ChannelLayout.EVERYBODY;
        };
    }
}
