package io.jccl.internal.bench.spec;

import io.jccl.schedule.Collective;
import java.util.Locale;
import java.util.Optional;

/** The calls that a sweep can measure, under the names of nccl-tests. A final V marks shares of different lengths. */
public enum Workload {
    ALL_REDUCE,
    BROADCAST,
    REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    GATHER,
    SCATTER,
    ALLTOALL,
    SENDRECV,
    BARRIER,
    ALL_GATHERV,
    REDUCE_SCATTERV,
    GATHERV,
    SCATTERV,
    ALLTOALLV;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns what schedules know it as. A send and a receive have no schedule. */
    public Optional<Collective> collective() {
        return Optional.ofNullable(
                switch (this) {
                    case ALL_REDUCE -> Collective.ALL_REDUCE;
                    case BROADCAST -> Collective.BROADCAST;
                    case REDUCE -> Collective.REDUCE;
                    case ALL_GATHER, ALL_GATHERV -> Collective.ALL_GATHER;
                    case REDUCE_SCATTER, REDUCE_SCATTERV -> Collective.REDUCE_SCATTER;
                    case GATHER, GATHERV -> Collective.GATHER;
                    case SCATTER, SCATTERV -> Collective.SCATTER;
                    case ALLTOALL, ALLTOALLV -> Collective.ALL_TO_ALL;
                    case BARRIER -> Collective.BARRIER;
                    case SENDRECV -> null;
                });
    }

    public boolean reduces() {
        return switch (this) {
            case ALL_REDUCE, REDUCE, REDUCE_SCATTER, REDUCE_SCATTERV -> true;
            default -> false;
        };
    }

    public boolean hasRoot() {
        return switch (this) {
            case BROADCAST, REDUCE, GATHER, SCATTER, GATHERV, SCATTERV -> true;
            default -> false;
        };
    }

    public boolean canRunInPlace() {
        return switch (this) {
            case ALLTOALL, ALLTOALLV, SENDRECV, BARRIER -> false;
            default -> true;
        };
    }

    /** Returns the bytes that cross the busiest link for each byte of the size, under the best algorithm. */
    public double busFactor(int ranks) {
        double others = (ranks - 1.0) / ranks;
        return this == ALL_REDUCE ? 2 * others : hasShares() ? others : 1;
    }

    /** Returns whether the size is divided among the ranks. */
    boolean hasShares() {
        return switch (this) {
            case ALL_REDUCE, BROADCAST, REDUCE, SENDRECV, BARRIER -> false;
            default -> true;
        };
    }

    public boolean hasUnequalShares() {
        return switch (this) {
            case ALL_GATHERV, REDUCE_SCATTERV, GATHERV, SCATTERV, ALLTOALLV -> true;
            default -> false;
        };
    }
}
