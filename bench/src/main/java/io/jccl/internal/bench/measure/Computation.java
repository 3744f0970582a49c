package io.jccl.internal.bench.measure;

import java.util.concurrent.locks.LockSupport;

/** Stands for the work that a training step does while its gradients travel. The rank's thread owns it. */
public final class Computation {
    private static final int STEPS_PER_UNIT = 10_000;
    private static final int CALIBRATION_UNITS = 500;

    private final long nanos;
    private final long units;
    private long state = 1;

    /** Makes work that takes about this long on an idle CPU. */
    public Computation(long nanos) {
        this.nanos = nanos;
        long fastestUnitNanos = Long.MAX_VALUE;
        for (int i = 0; i < CALIBRATION_UNITS; i++) {
            long start = System.nanoTime();
            computeUnit();
            fastestUnitNanos = Math.min(fastestUnitNanos, System.nanoTime() - start);
        }
        units = Math.ceilDiv(nanos, Math.max(1, fastestUnitNanos));
    }

    /** Does a fixed amount of arithmetic, so it takes longer when it has to share its CPU. */
    public void onCpu() {
        for (long i = 0; i < units; i++) {
            computeUnit();
        }
    }

    /** Leaves the CPU free, as a thread does that waits for a GPU. */
    public void offCpu() {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private void computeUnit() {
        long bits = state;
        for (int i = 0; i < STEPS_PER_UNIT; i++) {
            bits ^= bits << 7;
            bits ^= bits >>> 9;
        }
        state = bits;
    }
}
