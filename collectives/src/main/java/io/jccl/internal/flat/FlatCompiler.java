package io.jccl.internal.flat;

import io.jccl.internal.fabric.Links;
import io.jccl.internal.kernel.Reducer;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.run.LinkOperand;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective.Extent;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Compiles a schedule into a {@link FlatProgram}. The program fills the same slots in the same order as a {@code
 * ScheduleRunner} does on a single tile, so the ranks of a call need not agree on which of the two they use.
 */
public final class FlatCompiler {
    private final Links links;
    private final Reducer reducer;
    private final ProgressEngine progress;

    public FlatCompiler(Links links, Reducer reducer, ProgressEngine progress) {
        this.links = links;
        this.reducer = reducer;
        this.progress = progress;
    }

    /** Returns nothing if a step has several chunks, needs scratch, or has nowhere to keep a result for its sinks. */
    public Optional<FlatProgram> compile(Algorithm algorithm, Role role) {
        Schedule schedule = algorithm.schedule(role);
        if (schedule.widestStep() > 1
                || !schedule.lanes().stream().flatMap(List::stream).allMatch(FlatCompiler::isFlat)) {
            return Optional.empty();
        }
        Map<Place, LinkOperand> outbound = new LinkedHashMap<>();
        List<FlatLane> lanes = new ArrayList<>();
        for (List<Step> steps : schedule.lanes()) {
            LaneBuilder lane = new LaneBuilder(role, schedule.slices(), outbound);
            steps.forEach(lane::add);
            lanes.add(new FlatLane(lane.steps));
        }
        return Optional.of(new FlatProgram(schedule.slices(), lanes, outbound.values(), progress));
    }

    private static boolean isFlat(Step step) {
        boolean hasOtherMemory = Stream.concat(step.sources().stream(), step.sinks().stream())
                .anyMatch(place -> place == Local.SCRATCH || place instanceof Place.Window);
        return !hasOtherMemory
                && (step.chunks().isEmpty()
                        || step.sinks().size() == 1
                        || step.sinks().contains(Local.OUTPUT)
                        || copiesOwnMemory(step));
    }

    private static boolean copiesOwnMemory(Step step) {
        return step.sources().size() == 1 && step.sources().getFirst() instanceof Local;
    }

    private final class LaneBuilder {
        private final Role role;
        private final int slices;
        private final Map<Place, LinkOperand> outbound;
        private final List<FlatStep> steps = new ArrayList<>();
        private final Map<Integer, List<FlatOperand>> originsOfOutput = new HashMap<>();

        /** Takes the map in which all lanes collect the links that they send on. */
        LaneBuilder(Role role, int slices, Map<Place, LinkOperand> outbound) {
            this.role = role;
            this.slices = slices;
            this.outbound = outbound;
        }

        /**
         * Splits a step into one for each sink. Each part waits for less than the whole would, so none can deadlock.
         */
        private void add(Step step) {
            if (step.chunks().isEmpty()) {
                FlatOperand nowhere = FlatOperand.input(0);
                operands(step.sources(), 0, false)
                        .forEach(link -> steps.add(new FlatStep(FlatStep.NO_SLICE, List.of(link), nowhere, reducer)));
                operands(step.sinks(), 0, true)
                        .forEach(link -> steps.add(new FlatStep(FlatStep.NO_SLICE, List.of(), link, reducer)));
                return;
            }
            int chunk = step.chunks().getFirst();
            List<Place> sources = step.sources();
            List<Place> sinks = new ArrayList<>(step.sinks());
            if (sinks.size() > 1 && !copiesOwnMemory(step)) {
                add(chunk, sources, Local.OUTPUT);
                sinks.remove(Local.OUTPUT);
                sources = List.of(Local.OUTPUT);
            }
            // The peers are served first.
            sinks.sort(Comparator.comparing(Local.class::isInstance));
            for (Place sink : sinks) {
                add(chunk, sources, sink);
            }
        }

        private void add(int chunk, List<Place> sources, Place sink) {
            List<FlatOperand> read = operands(sources, chunk, false);
            FlatOperand written = operands(List.of(sink), chunk, true).getFirst();
            steps.add(new FlatStep(chunk % slices, read, written, reducer));
            if (sink == Local.OUTPUT) {
                originsOfOutput.put(chunk, read);
            }
        }

        private List<FlatOperand> operands(List<Place> places, int chunk, boolean areSinks) {
            List<FlatOperand> operands = new ArrayList<>();
            for (Place place : places) {
                if (place instanceof Place.Link(int peer, int channel)) {
                    LinkOperand link = new LinkOperand(links, peer, channel, areSinks);
                    if (areSinks) {
                        outbound.putIfAbsent(place, link);
                    }
                    operands.add(FlatOperand.slot(link));
                } else if (place == Local.INPUT) {
                    operands.add(FlatOperand.input(
                            blocksBefore(chunk, role.collective().input(true))));
                } else {
                    int block = blocksBefore(chunk, role.collective().output(true));
                    operands.add(
                            FlatOperand.output(block, originsOfOutput.getOrDefault(chunk, List.of()), role.size()));
                }
            }
            return operands;
        }

        private int blocksBefore(int chunk, Extent extent) {
            return extent == Extent.ALL_BLOCKS ? chunk / slices : 0;
        }
    }
}
