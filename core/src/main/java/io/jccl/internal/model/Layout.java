package io.jccl.internal.model;

import io.jccl.schedule.Topology;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Where a job's ranks are, and how they talk. It is the same on all of them.
 *
 * @param transports those that join any two ranks, sorted
 */
public record Layout(Topology topology, List<String> transports) {
    /** Returns, for example, "8 ranks on 2 hosts over shm, socket". Tuning files hold it, so it must never change. */
    @Override
    public String toString() {
        return placement(topology) + (transports.isEmpty() ? "" : " over " + String.join(", ", transports));
    }

    /** Describes which ranks are on which host. Different placements get different texts, as their tunings differ. */
    public static String placement(Topology topology) {
        int ranks = topology.size();
        int hosts = topology.hosts();
        String counts = ranks + (ranks == 1 ? " rank on " : " ranks on ") + hosts + (hosts == 1 ? " host" : " hosts");
        List<Integer> hostOfRank =
                IntStream.range(0, ranks).mapToObj(topology::hostOf).toList();
        if (ranks % hosts == 0 && IntStream.range(0, ranks).allMatch(r -> hostOfRank.get(r) == r / (ranks / hosts))) {
            return counts;
        }
        boolean inTurn = IntStream.range(0, ranks).allMatch(rank -> hostOfRank.get(rank) == rank % hosts);
        return counts + (inTurn ? " in turn" : " in the pattern " + Integer.toHexString(hostOfRank.hashCode()));
    }
}
