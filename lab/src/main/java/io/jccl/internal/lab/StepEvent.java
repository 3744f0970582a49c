package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import io.jccl.schedule.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One step of one rank. {@link SlotQueue#connect} links it to other events, and after that it is only read. */
final class StepEvent {
    final int rank;
    /** The number of its lane among all ranks' lanes. */
    final int lane;
    /** Its position in the lane. */
    final int index;

    final Step step;
    final int[] chunks;
    /** Its sources, and then its sinks. */
    final Place[] places;

    final List<SlotQueue> incoming = new ArrayList<>();
    final List<SlotQueue> outgoing = new ArrayList<>();
    /** The events that fill the slots it takes, in the order of its sources. */
    final List<StepEvent> senders = new ArrayList<>();
    /** The events that take the slots it fills. */
    final List<StepEvent> receivers = new ArrayList<>();

    final int laneOfRank;

    StepEvent(int rank, int laneOfRank, int lane, int index, Step step) {
        this.rank = rank;
        this.laneOfRank = laneOfRank;
        this.lane = lane;
        this.index = index;
        this.step = step;
        this.chunks = new int[step.chunks().size()];
        Arrays.setAll(chunks, step.chunks()::get);
        List<Place> both = new ArrayList<>(step.sources());
        both.addAll(step.sinks());
        this.places = both.toArray(new Place[0]);
    }

    boolean isSignal() {
        return chunks.length == 0;
    }

    /** Returns the rank that owns the memory of a local place or a window. */
    int owner(Place place) {
        return place instanceof Place.Window window ? window.peer() : rank;
    }

    /** Returns the buffer behind a local place or a window. */
    static Local buffer(Place place) {
        return place instanceof Place.Window window ? window.buffer() : (Local) place;
    }

    /** Returns, for example, "rank 2 lane 0 step 1 (chunk 3: rank 1, input -> output)". */
    @Override
    public String toString() {
        return "rank %d lane %d step %d (%s)".formatted(rank, laneOfRank, index, StepFormat.of(step));
    }
}
