package io.jccl.internal.algorithm;

import static io.jccl.schedule.Place.Local.INPUT;
import static io.jccl.schedule.Place.Local.OUTPUT;

import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Lane;
import io.jccl.schedule.Place;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.ScheduleBuilder;
import io.jccl.schedule.Topology;
import java.util.List;
import java.util.stream.Stream;

/**
 * All-reduce across hosts whose ranks can reach each other's buffers. It is a ring of the hosts, on each of the {@link
 * Rails}. Where a rank of a plain ring would read its input, a leader reduces those of its whole host, and it writes
 * each result to all their outputs. So a byte leaves a host's GPUs once, and enters them once.
 */
record HierarchicalWindowRing(boolean allRails) implements Algorithm {
    static final HierarchicalWindowRing ONE_RAIL = new HierarchicalWindowRing(false);
    static final HierarchicalWindowRing ALL_RAILS = new HierarchicalWindowRing(true);

    @Override
    public String name() {
        return "hierarchical";
    }

    @Override
    public boolean supports(Collective collective) {
        return collective == Collective.ALL_REDUCE;
    }

    @Override
    public Schedule schedule(Role role) {
        CollectiveSets.requireSupport(this, role.collective());
        Topology topology = role.topology();
        Rails rails = allRails ? Rails.most(role.collective(), topology) : new Rails(role.collective(), topology, 1);
        ScheduleBuilder schedule = new ScheduleBuilder(rails.count() * topology.hosts());
        Lane lane = schedule.lane();
        List<Integer> neighbours = topology.ranksOn(topology.hostOf(role.rank()));
        int rail = neighbours.indexOf(role.rank());
        if (rail < rails.count()) {
            ringOfHosts(role, rails, rail, lane);
            lane.signal(Lists.without(neighbours, role.rank()));
        }
        lane.await(Lists.without(neighbours.subList(0, rails.count()), role.rank()));
        return schedule.build();
    }

    private static void ringOfHosts(Role role, Rails rails, int rail, Lane lane) {
        int hosts = role.topology().hosts();
        int host = role.topology().hostOf(role.rank());
        List<Place> previous = List.of(lane.link(rails.leader(Math.floorMod(host - 1, hosts), rail)));
        List<Place> next = List.of(lane.link(rails.leader((host + 1) % hosts, rail)));
        List<Place> inputs = WindowDirect.windows(role, role.topology().ranksOn(host), INPUT);
        List<Place> outputs = WindowDirect.windows(role, role.topology().ranksOn(host), OUTPUT);
        int lastHop = 2 * hosts - 1;
        for (int hop = 1; hop <= lastHop; hop++) {
            lane.step(
                    List.of(rail * hosts + Math.floorMod(host - hop, hosts)),
                    join(hop <= hosts, inputs, hop > 1, previous),
                    join(hop >= hosts, outputs, hop < lastHop, next));
        }
    }

    private static List<Place> join(boolean withWindows, List<Place> windows, boolean withLink, List<Place> link) {
        return Stream.concat(
                        windows.stream().filter(_ -> withWindows), link.stream().filter(_ -> withLink))
                .toList();
    }

    @Override
    public String toString() {
        return allRails ? "hierarchical (windows, all rails)" : "hierarchical (windows, one rail)";
    }
}
