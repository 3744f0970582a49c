package io.jccl.internal.algorithm;

import static io.jccl.schedule.Place.Local.INPUT;
import static io.jccl.schedule.Place.Local.OUTPUT;

import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Collective.Extent;
import io.jccl.schedule.Lane;
import io.jccl.schedule.Place;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.ScheduleBuilder;
import java.util.List;

/**
 * The direct algorithm for ranks that may only read each other's buffers, in the collectives that only copy. Each rank
 * reads its output from the inputs that hold it, and then signals their owners.
 */
record WindowPull() implements Algorithm {
    static final WindowPull INSTANCE = new WindowPull();

    @Override
    public String name() {
        return "direct";
    }

    @Override
    public boolean supports(Collective collective) {
        return collective != Collective.BARRIER && !collective.reduces();
    }

    @Override
    public Schedule schedule(Role role) {
        CollectiveSets.requireSupport(this, role.collective());
        Collective collective = role.collective();
        ScheduleBuilder schedule = new ScheduleBuilder(1);
        Lane lane = schedule.lane();
        boolean hasInput = collective.input(role.isRoot()) != Extent.NOTHING;
        boolean hasOutput = collective.output(role.isRoot()) != Extent.NOTHING;
        List<Integer> peers = Lists.peers(role.rank(), role.size());
        List<Integer> owners = peers.stream()
                .filter(peer -> hasOutput && collective.input(peer == role.root()) != Extent.NOTHING)
                .toList();
        for (int owner : owners) {
            lane.step(List.of(chunk(role, owner)), List.of(new Place.Window(owner, INPUT)), List.of(OUTPUT));
        }
        // In place, a rank's own copy writes what it reads. Where peers read that too, it must wait for them.
        boolean isShared = collective == Collective.BROADCAST || collective == Collective.ALL_GATHER;
        if (hasInput && hasOutput && !isShared) {
            lane.copy(role.rank());
        }
        lane.signal(owners);
        lane.await(peers.stream()
                .filter(peer -> hasInput && collective.output(peer == role.root()) != Extent.NOTHING)
                .toList());
        if (hasInput && isShared) {
            lane.copy(chunk(role, role.rank()));
        }
        return schedule.build();
    }

    /** Returns the chunk that this rank gets from a rank's input. */
    private static int chunk(Role role, int owner) {
        return switch (role.collective()) {
            case BROADCAST -> 0;
            case SCATTER -> role.rank();
            default -> owner;
        };
    }

    @Override
    public String toString() {
        return "direct (single copy)";
    }
}
