package io.jccl.internal.algorithm;

/**
 * What it costs to reach a peer. The figures are estimates.
 *
 * @param hopMicros from sending a message to having it
 * @param messageMicros for each further message that a rank sends or takes in the same hop
 */
record LinkModel(double hopMicros, double messageMicros, double bytesPerMicro) {
    static final LinkModel SHARED_MEMORY = new LinkModel(0.1, 0.03, 20_000);
    static final LinkModel LOOPBACK = new LinkModel(10, 4, 3_000);
    /** About 10 Gbit/s. To guess too low costs some copying within hosts; too high, time on the slowest link of all. */
    static final LinkModel BETWEEN_HOSTS = new LinkModel(10, 4, 1_000);

    /** Returns the latency of hops that follow each other, in each of which a rank handles some messages. */
    Cost hops(double hops, int messages) {
        return messages == 0 ? Cost.NOTHING : new Cost(hops * (hopMicros + (messages - 1) * messageMicros), 0);
    }

    /** Returns the cost of the share that the busiest rank sends or receives. */
    Cost carrying(double share) {
        return new Cost(0, share / bytesPerMicro);
    }

    /** Returns the cost of one hop in which a rank sends a share to each of some peers, or takes one from each. */
    Cost fan(int peers, double shareEach) {
        return hops(1, peers).plus(carrying(peers * shareEach));
    }

    /** Returns this medium as each of several ranks sees it while they all use it. */
    LinkModel sharedBy(int ranks) {
        return new LinkModel(hopMicros, messageMicros, bytesPerMicro / ranks);
    }
}
