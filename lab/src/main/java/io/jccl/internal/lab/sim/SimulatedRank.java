package io.jccl.internal.lab.sim;

/** A rank's single thread, which runs the steps of all its lanes one at a time. */
final class SimulatedRank {
    final int number;
    private final double microsPerStep;
    private final double microsPerReducedByte;
    private double freeAt;

    SimulatedRank(int number, Cluster cluster) {
        this.number = number;
        microsPerStep = cluster.slowRanks().getOrDefault(number, 0.0);
        microsPerReducedByte = 1e-3 / cluster.costs().reductionRate();
    }

    double freeAt() {
        return freeAt;
    }

    boolean isInstant() {
        return microsPerStep == 0 && microsPerReducedByte == 0;
    }

    /** Runs a step, and returns when it is over. */
    double work(double start, int sources, long bytes) {
        double end = start + microsPerStep + Math.max(0, sources - 1) * (double) bytes * microsPerReducedByte;
        freeAt = Math.max(freeAt, end);
        return end;
    }
}
