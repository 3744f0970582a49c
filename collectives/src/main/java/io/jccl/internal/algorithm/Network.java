package io.jccl.internal.algorithm;

import io.jccl.schedule.Topology;
import java.util.IntSummaryStatistics;
import java.util.stream.IntStream;

/** All that the cost model knows of a job. A host's ranks share the bandwidth of its memory and of its adapter. */
record Network(int ranks, int hosts, int fewestOnHost, int mostOnHost, Medium local) {
    static Network of(Topology topology, boolean sharedMemory) {
        IntSummaryStatistics sizes = IntStream.range(0, topology.hosts())
                .map(host -> topology.ranksOn(host).size())
                .summaryStatistics();
        Medium local = sharedMemory ? Medium.SHARED_MEMORY : Medium.LOOPBACK;
        return new Network(topology.size(), topology.hosts(), sizes.getMin(), sizes.getMax(), local);
    }

    boolean hasSharedMemory() {
        return local.equals(Medium.SHARED_MEMORY);
    }

    /** Returns the medium within a host, when some of its ranks send at once. */
    Medium withinHost(int senders) {
        return local.sharedBy(senders);
    }

    /** Returns the medium between hosts, when some ranks of each send through its adapter at once. */
    Medium betweenHosts(int senders) {
        return Medium.BETWEEN_HOSTS.sharedBy(senders);
    }

    /** Returns the medium for an algorithm that is blind to hosts, and so may send every message out of its host. */
    Medium anyPair() {
        return hosts == 1 ? withinHost(ranks) : betweenHosts(mostOnHost);
    }
}
