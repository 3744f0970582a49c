package io.jccl.internal.util;

import io.jccl.CommAbortedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A limit on waits off the data path, counted from its making. An interrupt ends them with an exception. */
public final class Deadline {
    private static final long SHORTEST_BACK_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_BACK_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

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
