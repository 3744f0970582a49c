package io.jccl.internal.progress;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * How one thread idles between polls: it spins, then yields, then parks. Each park is a small share of the stall so
 * far, so it adds about 3% to a wait. Agrona's back-off doubles its parks, which could double the wait.
 *
 * <p>A call across hosts that stalls again and again is waiting for a slow network, which the kernel's buffers keep
 * busy. Polling would only take the CPU from the kernel and from other ranks, so such a call parks early.
 */
public final class Backoff {
    private static final int SPINS = 100;
    private static final long YIELD_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Each wake-up costs a virtual machine about 50 us. Only a stall of half a second gets this far. */
    private static final long LONGEST_PARK_NANOS = TimeUnit.MILLISECONDS.toNanos(16);

    /** A slot of the default size takes this long at 10 Gbit/s. */
    private static final long LONG_STALL_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    /** This is more stalls than a late peer or the hops of a small message explain. */
    private static final int LONG_STALLS_OF_A_SLOW_WIRE = 16;

    private final int spins;
    private final boolean spansHosts;
    private long longStalls;

    public Backoff(boolean oversubscribed, boolean spansHosts) {
        // With too few CPUs, spinning only keeps the awaited rank from running.
        this.spins = oversubscribed ? 0 : SPINS;
        this.spansHosts = spansHosts;
    }

    void beginCall() {
        longStalls = 0;
    }

    void noteStall(long nanos) {
        if (spansHosts && nanos > LONG_STALL_NANOS) {
            longStalls++;
        }
    }

    /** Returns how many polls may find nothing before the first pause. */
    int spins() {
        return isWireSlow() ? 0 : spins;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding only saves time; nothing depends on it.
    public void pause(long stalledNanos) {
        if (!isWireSlow() && stalledNanos < YIELD_NANOS) {
            Thread.yield();
        } else {
            long shortest = isWireSlow() ? LONG_STALL_NANOS : 0;
            LockSupport.parkNanos(Math.clamp(stalledNanos / 32, shortest, LONGEST_PARK_NANOS));
        }
    }

    private boolean isWireSlow() {
        return longStalls >= LONG_STALLS_OF_A_SLOW_WIRE;
    }
}
