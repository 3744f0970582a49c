package io.jccl.internal.algorithm;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Topology;
import java.util.ArrayList;
import java.util.List;

/**
 * How data is divided for sending between hosts. Each <em>rail</em> carries some of the chunks, and the k-th rank of
 * every host is the <em>leader</em> of rail k there. So there are no more rails than the smallest host has ranks.
 *
 * <p>A single block is cut evenly among the rails. Where each rank has a block, a host's blocks go to the rails
 * round-robin, so a leader's own block is on its own rail.
 */
record Rails(Collective collective, Topology topology, int count) {
    /** Returns as many rails as the smallest host has ranks. */
    static Rails most(Collective collective, Topology topology) {
        int smallestHost = Integer.MAX_VALUE;
        for (int host = 0; host < topology.hosts(); host++) {
            smallestHost = Math.min(smallestHost, topology.ranksOn(host).size());
        }
        return new Rails(collective, topology, smallestHost);
    }

    int slices() {
        return CollectiveSets.hasBlockForEachRank(collective) ? 1 : count * slicesOnRail();
    }

    int leader(int host, int rail) {
        return topology.ranksOn(host).get(rail);
    }

    /** Returns a rail's leaders, numbered by host, as the one on a given host sees them. */
    Team leaders(int rail, int ownHost) {
        return new Team(topology.hosts(), ownHost, host -> leader(host, rail));
    }

    List<Integer> chunks(int rail) {
        if (!CollectiveSets.hasBlockForEachRank(collective)) {
            return Lists.range(rail * slicesOnRail(), (rail + 1) * slicesOnRail());
        }
        List<Integer> blocks = new ArrayList<>();
        for (int host = 0; host < topology.hosts(); host++) {
            blocks.addAll(blocks(host, rail));
        }
        return blocks;
    }

    /** Returns the ranks of a host whose blocks a rail carries. The first is its leader. */
    List<Integer> blocks(int host, int rail) {
        List<Integer> ranks = topology.ranksOn(host);
        return Lists.of(Math.ceilDiv(ranks.size() - rail, count), index -> ranks.get(rail + index * count));
    }

    private int slicesOnRail() {
        return Halving.slices(collective, topology.hosts());
    }
}
