package io.jccl.internal.ib;

import io.jccl.internal.ib.RailPairing.Rail;
import io.jccl.schedule.Topology;
import io.jccl.spi.Job;
import io.jccl.spi.Transport;
import java.util.List;
import java.util.stream.IntStream;

/** All that a rank knows once the ranks have told each other of their ports. Any thread may read it. */
record IbContext(Job job, IbSettings settings, IbPorts ports, RailPairing pairing, Memlock memlock, int slotBytes) {
    int rank() {
        return job.rank();
    }

    List<Rail> railsTo(int peer) {
        return pairing.rails(rank(), peer);
    }

    int qpsTo(int peer) {
        return pairing.qps(rank(), peer);
    }

    IbPort portOf(Rail rail) {
        return ports.usable().get(pairing.infos().get(rank()).ports().indexOf(rail.local()));
    }

    /** Returns what one link pins: its memory, once for each rail. */
    long bytesToLockFor(int peer) {
        return railsTo(peer).size() * LinkMemory.bytes(slotBytes, qpsTo(peer));
    }

    /** Returns what links pin at most, up to a number of them. In a job of several hosts, they lead to other hosts. */
    long bytesToLock(int mostLinks) {
        Topology topology = job.topology();
        return IntStream.range(0, topology.size() * Transport.CHANNELS)
                .map(link -> link / Transport.CHANNELS)
                .filter(peer ->
                        topology.hosts() == 1 ? peer != rank() : topology.hostOf(peer) != topology.hostOf(rank()))
                .limit(mostLinks)
                .mapToLong(this::bytesToLockFor)
                .sum();
    }
}
