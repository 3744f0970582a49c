package io.jccl.schedule;

/**
 * One rank's part in a collective. It is all that an algorithm knows about a call.
 *
 * @param root is 0 if the collective has no root
 */
public record Role(Collective collective, Topology topology, int rank, int root) {
    /** Returns the number of ranks. */
    public int size() {
        return topology.size();
    }

    /** Returns whether this rank is the root. */
    public boolean isRoot() {
        return rank == root;
    }
}
