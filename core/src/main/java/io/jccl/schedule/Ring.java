package io.jccl.schedule;

/**
 * One rank's view of a ring that enters each host once: it passes through all of a host's ranks, and then goes on to
 * the next host. Each rank owns one of the ring's chunks. Immutable.
 */
public final class Ring {
    private final Topology topology;
    private final int lane;
    private final int lanes;
    private final int direction;
    private final int rank;

    private Ring(Role role, int lane, int lanes) {
        this.topology = role.topology();
        this.lane = lane;
        this.lanes = lanes;
        this.direction = lane % 2 == 0 ? 1 : -1;
        this.rank = role.rank();
    }

    /** Returns the ring in which rank r owns chunk r. */
    public static Ring of(Role role) {
        return of(role, 0, 1);
    }

    /**
     * Returns one of several rings that share the data. Odd lanes run backwards, and rank r owns chunk {@code r * lanes
     * + lane}.
     */
    public static Ring of(Role role, int lane, int lanes) {
        if (lane < 0 || lane >= lanes) {
            throw new IllegalArgumentException(
                    "A ring's lane must be from 0 to %d, but is %d.".formatted(lanes - 1, lane));
        }
        return new Ring(role, lane, lanes);
    }

    /** Returns the number of ranks. */
    public int size() {
        return topology.size();
    }

    /** Returns the rank that this one sends to. */
    public int next() {
        return rankBehind(-1);
    }

    /** Returns the rank that this one receives from. */
    public int previous() {
        return rankBehind(1);
    }

    /** Returns the chunk that this rank owns. */
    public int ownChunk() {
        return chunkBehind(0);
    }

    /** Returns the chunk of the rank some hops behind this one. A negative number looks ahead. */
    public int chunkBehind(int hops) {
        return rankBehind(hops) * lanes + lane;
    }

    private int rankBehind(int hops) {
        return topology.around(rank, -direction * hops);
    }
}
