package io.jccl.internal.device;

import io.jccl.CommTimeoutException;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.Stalls;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Waits for the GPU by asking, since the driver's own waits have no deadline. An interrupt does not end a wait: work
 * on the GPU cannot be called back, and the caller must not get its buffers while they are still in use.
 */
public final class Polling {
    private static final long SPIN_NANOS = 50_000;

    /** Long enough that oversleeping adds little to a wait that outlasts it. */
    private static final long YIELD_NANOS = 5_000_000;

    private static final long LONGEST_PARK_NANOS = 2_000_000;

    private Polling() {}

    /** Throws a {@link CommTimeoutException} that names {@code what} it waited for. A long wait is logged. */
    public static void until(BooleanSupplier done, Duration timeout, String what) {
        Duration left = timeout.minus(Stalls.TIME_TO_WARN);
        if (within(left.isPositive() ? Stalls.TIME_TO_WARN : timeout, done)) {
            return;
        }
        if (left.isPositive()) {
            Stalls.warn("JCCL", "for " + what, timeout);
        }
        if (!within(left, done)) {
            throw new CommTimeoutException("Waited %s in vain for %s.".formatted(Formats.duration(timeout), what));
        }
    }

    /** Returns whether the condition came to hold in time. */
    public static boolean within(Duration timeout, BooleanSupplier done) {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            long waitedNanos = System.nanoTime() - start;
            if (waitedNanos >= timeout.toNanos()) {
                return false;
            } else if (waitedNanos < SPIN_NANOS) {
                Thread.onSpinWait();
            } else if (waitedNanos < YIELD_NANOS) {
                giveWay();
            } else {
                LockSupport.parkNanos(Math.min(waitedNanos / 128, LONGEST_PARK_NANOS));
            }
        }
        return true;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Ranks can outnumber cores, and parking oversleeps a short kernel.
    private static void giveWay() {
        Thread.yield();
    }
}
