package io.jccl.internal.algorithm;

import io.jccl.schedule.Topology;
import java.util.IntSummaryStatistics;
import java.util.stream.IntStream;

/** All that the cost model knows of a job. A host's ranks share the bandwidth of its memory and of its adapter. */
record CostModel(int ranks, int hosts, int fewestOnHost, int mostOnHost, LinkCosts links) {
    static CostModel of(Topology topology, LinkCosts links) {
        IntSummaryStatistics sizes = IntStream.range(0, topology.hosts())
                .map(host -> topology.ranksOn(host).size())
                .summaryStatistics();

        return new CostModel(topology.size(), topology.hosts(), sizes.getMin(), sizes.getMax(), links);
    }

    /** Returns the medium within a host, when some of its ranks send at once. */
    LinkModel withinHost(int senders) {
        return LinkModel.of(links.withinHost(), senders);
    }

    /** Returns the medium between hosts, when some ranks of each send through its adapter at once. */
    LinkModel betweenHosts(int senders) {
        return LinkModel.of(links.betweenHosts(), senders);
    }

    /** Returns the medium for an algorithm that is blind to hosts, and so may send every message out of its host. */
    LinkModel anyPair() {
        return hosts == 1 ? withinHost(ranks) : betweenHosts(mostOnHost);
    }
}
