package io.jccl.schedule;

import java.util.ArrayList;
import java.util.List;

/**
 * Collects one rank's lanes. It belongs to the thread that builds the schedule.
 *
 * {@snippet :
 * ScheduleBuilder schedule = new ScheduleBuilder(1);
 * Lane lane = schedule.lane();
 * if (role.isRoot()) {
 *     lane.copySend(0, peer);
 * } else {
 *     lane.recv(role.root(), 0);
 * }
 * return schedule.build();
 * }
 */
public final class ScheduleBuilder {
    private final int slices;
    private final int widestStep;
    private final List<Lane> lanes = new ArrayList<>();

    /** Starts a schedule in which no step of any rank has more than one chunk. */
    public ScheduleBuilder(int slices) {
        this(slices, 1);
    }

    /** Starts a schedule. {@code widestStep} is the most chunks in a step of any rank, and not only of this one. */
    public ScheduleBuilder(int slices, int widestStep) {
        if (slices < 1 || widestStep < 1) {
            throw new IllegalArgumentException(
                    "slices and widestStep must be at least 1, but are %d and %d.".formatted(slices, widestStep));
        }
        this.slices = slices;
        this.widestStep = widestStep;
    }

    /** Adds a lane whose links are on channel 0. */
    public Lane lane() {
        return lane(0);
    }

    /** Adds a lane whose links are on a given channel. */
    public Lane lane(int channel) {
        if (channel < 0 || channel >= Place.Link.CHANNELS) {
            throw new IllegalArgumentException(
                    "A lane's channel must be from 0 to %d, but is %d.".formatted(Place.Link.CHANNELS - 1, channel));
        }
        Lane lane = new Lane(channel);
        lanes.add(lane);
        return lane;
    }

    /** Returns the schedule, without the lanes that have no steps. */
    public Schedule build() {
        List<List<Step>> steps =
                lanes.stream().map(Lane::steps).filter(lane -> !lane.isEmpty()).toList();
        return new Schedule(slices, widestStep, steps);
    }
}
