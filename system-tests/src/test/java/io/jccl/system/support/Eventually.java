package io.jccl.system.support;

import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Polls for something that another thread or process brings about, and fails if it has not within a minute. */
public final class Eventually {
    /** How many times slower than usual the machine is. Emulated machines and the heavy tests set this. */
    static final int SLOWDOWN = Integer.getInteger("jccl.slowdown", 1);

    private static final long SHORTEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100L * SLOWDOWN);

    private Eventually() {}

    public static <T> T get(String what, Supplier<Object> evidence, Supplier<Optional<T>> attempt) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < TimeUnit.MINUTES.toNanos(SLOWDOWN)) {
            Optional<T> result = attempt.get();
            if (result.isPresent()) {
                return result.get();
            }
            // Polls take the CPU from what they wait for, so they thin out as the wait goes on.
            long waited = System.nanoTime() - start;
            LockSupport.parkNanos(Math.clamp(waited / 20, SHORTEST_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
        }
        throw new AssertionError("Waited in vain until " + what + ":\n" + evidence.get());
    }

    public static void holds(String what, Supplier<Object> evidence, BooleanSupplier condition) {
        var _ = get(what, evidence, () -> Optional.of(true).filter(_ -> condition.getAsBoolean()));
    }
}
