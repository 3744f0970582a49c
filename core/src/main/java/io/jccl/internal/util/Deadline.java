package io.jccl.internal.util;

import io.jccl.CommAbortedException;
import io.jccl.CommTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.SleepingIdleStrategy;

/** The time limit of a wait outside the progress engine, counted from when this is made. One thread owns it. */
public final class Deadline {
    private static final long SHORTEST_BACK_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_BACK_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONG_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final IdleStrategy LONG_POLL_PAUSE = new SleepingIdleStrategy(1_000_000);

    private final Duration timeout;
    private final long startNanos = System.nanoTime();
    private boolean warned;

    public Deadline(Duration timeout) {
        this.timeout = timeout;
    }

    public Duration timeout() {
        return timeout;
    }

    /** Waits for a future to end, well or badly. Returns false if the deadline came first. */
    public boolean await(Future<?> future) {
        return await(future, remainingNanos());
    }

    /** Waits briefly while closing, which an earlier interrupt must not cut short. */
    public static void awaitUninterruptibly(Future<?> future, Duration limit) {
        boolean interrupted = Thread.interrupted();
        try {
            await(future, limit.toNanos());
        } catch (CommAbortedException interruptedAgain) {
            interrupted = true;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns the result of a task that keeps a deadline of its own, or throws what it failed with. */
    public static <T> T outcomeOf(Future<T> future) {
        await(future, Long.MAX_VALUE);
        if (future.state() == Future.State.FAILED && future.exceptionNow() instanceof RuntimeException error) {
            // It was made on the network's thread, whose stack would tell the caller nothing.
            error.fillInStackTrace();
            throw error;
        }
        return future.resultNow();
    }

    /** Pauses before another attempt, for longer the longer it has waited. Returns false once the deadline is past. */
    public boolean backOff() {
        long pauseNanos =
                Math.clamp((System.nanoTime() - startNanos) / 10, SHORTEST_BACK_OFF_NANOS, LONGEST_BACK_OFF_NANOS);
        await(new CompletableFuture<>(), Math.min(pauseNanos, remainingNanos()));
        return !isPast();
    }

    /**
     * Polls a condition, and returns false if the deadline came first. Unlike the other waits here, this ignores
     * interrupts: it waits for a GPU, whose work cannot be cancelled and may still be using the caller's buffers.
     */
    public boolean poll(BooleanSupplier done) {
        // Parking oversleeps, so it comes only after some milliseconds, and is brief until the wait has become long.
        IdleStrategy brief = new BackoffIdleStrategy(1_000, 10_000, 10_000, 50_000);
        while (!done.getAsBoolean()) {
            if (isPast()) {
                return false;
            }
            (System.nanoTime() - startNanos < LONG_POLL_NANOS ? brief : LONG_POLL_PAUSE).idle();
        }
        return true;
    }

    /** Polls in the same way, but logs a long wait and ends with an exception. Both name {@code what} is awaited. */
    public void pollOrThrow(BooleanSupplier done, String what) {
        boolean inTime = poll(() -> {
            if (isWarningDue()) {
                Stalls.warn("JCCL", "for " + what, timeout);
            }
            return done.getAsBoolean();
        });
        if (!inTime) {
            throw new CommTimeoutException("Waited %s in vain for %s.".formatted(Units.duration(timeout), what));
        }
    }

    /** Returns true once, when the wait has become long enough to be logged and has yet to end. */
    public boolean isWarningDue() {
        boolean due = !warned && System.nanoTime() - startNanos >= Stalls.TIME_TO_WARN.toNanos() && !isPast();
        warned |= due;
        return due;
    }

    public boolean isPast() {
        return remainingNanos() <= 0;
    }

    private long remainingNanos() {
        return timeout.toNanos() - (System.nanoTime() - startNanos);
    }

    private static boolean await(Future<?> future, long nanos) {
        try {
            future.get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (ExecutionException | TimeoutException e) {
            return future.isDone();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommAbortedException("The thread was interrupted while it waited for other ranks.");
        }
    }
}
