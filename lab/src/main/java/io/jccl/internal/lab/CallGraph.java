package io.jccl.internal.lab;

import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.Step;
import io.jccl.schedule.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** The steps of all ranks for one call, as a graph of events. The thread that verifies the call owns it. */
final class CallGraph {
    final Collective collective;
    final int ranks;
    final int root;
    final int slices;
    final int chunks;
    final boolean hasWindows;

    /** Whether every signal comes after all of its lane's data steps. Such signals can wait for the last tile. */
    final boolean endsLanesWithSignals;

    /** The lanes of all ranks, in rank order, without the empty ones. */
    final List<List<StepEvent>> lanes = new ArrayList<>();

    /** The events of all lanes. */
    final List<StepEvent> events = new ArrayList<>();

    CallGraph(Algorithm algorithm, Collective collective, Topology topology, int root) {
        this.collective = collective;
        this.ranks = topology.size();
        this.root = root;
        List<Schedule> schedules = new ArrayList<>();
        for (int rank = 0; rank < ranks; rank++) {
            schedules.add(build(algorithm, new Role(collective, topology, rank, root)));
            addLanes(rank, schedules.getLast());
        }
        checkDeclarations(schedules);
        this.slices = schedules.getFirst().slices();
        this.chunks = collective.blocks(ranks) * slices;
        this.hasWindows =
                events.stream().anyMatch(event -> Arrays.stream(event.places).anyMatch(Place.Window.class::isInstance));
        this.endsLanesWithSignals = lanes.stream()
                .allMatch(lane ->
                        lane.stream().dropWhile(event -> !event.isSignal()).allMatch(StepEvent::isSignal));
    }

    /** Returns whether a rank's input or output holds a chunk. */
    boolean holds(int rank, Local buffer, int chunk) {
        return switch (buffer == Local.INPUT ? collective.input(rank == root) : collective.output(rank == root)) {
            case NOTHING -> false;
            case OWN_BLOCK -> chunk / slices == rank;
            case ALL_BLOCKS -> true;
        };
    }

    private static Schedule build(Algorithm algorithm, Role role) {
        try {
            return Objects.requireNonNull(algorithm.schedule(role), "the schedule is null");
        } catch (RuntimeException e) {
            throw new Counterexample(
                    Flaw.MALFORMED, "Building the schedule of rank %d threw %s".formatted(role.rank(), e));
        }
    }

    private void addLanes(int rank, Schedule schedule) {
        for (int laneOfRank = 0; laneOfRank < schedule.lanes().size(); laneOfRank++) {
            List<StepEvent> lane = new ArrayList<>();
            for (Step step : schedule.lanes().get(laneOfRank)) {
                lane.add(new StepEvent(rank, laneOfRank, lanes.size(), lane.size(), step));
            }
            if (!lane.isEmpty()) {
                lanes.add(lane);
                events.addAll(lane);
            }
        }
    }

    private void checkDeclarations(List<Schedule> schedules) {
        int widest = events.stream().mapToInt(event -> event.chunks.length).reduce(1, Math::max);
        int firstSlices = schedules.getFirst().slices();
        if (firstSlices < 1) {
            throw misdeclared("Rank 0 declares %d slices, but there must be at least 1.".formatted(firstSlices));
        }
        for (int rank = 0; rank < ranks; rank++) {
            Schedule schedule = schedules.get(rank);
            if (schedule.slices() != firstSlices) {
                throw misdeclared("Rank %d declares %d slices, but rank 0 declares %d."
                        .formatted(rank, schedule.slices(), firstSlices));
            }
            if (schedule.widestStep() != widest) {
                throw misdeclared("Rank %d declares a widestStep of %d, but the widest step of any rank has %d chunks."
                        .formatted(rank, schedule.widestStep(), widest));
            }
        }
    }

    private static Counterexample misdeclared(String text) {
        return new Counterexample(Flaw.WRONG_DECLARATION, text);
    }
}
