package io.jccl.internal.progress;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * A second thread that runs work for as long as it makes progress. Work that stalls goes back to the calling thread, so
 * only its {@link ProgressEngine} checks for failure and the deadline. The calling thread owns this handle.
 */
public final class LaneWorker implements AutoCloseable {
    /** This is the time of several slots on a network that one thread cannot fill. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(3);

    private final ExecutorService thread;
    private @Nullable Future<?> task;
    private volatile boolean recalled;
    private volatile boolean progressed;

    public LaneWorker(int rank) {
        thread = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().daemon().name("jccl-helper-" + rank).factory());
    }

    /** Combines two pieces of work, and hands the second off whenever it progresses. {@link #recall} must follow. */
    public Pollable share(Pollable kept, Pollable handedOff) {
        return new Pollable() {
            @Override
            public boolean advance(@Nullable Blockers blockers) {
                boolean progress = !kept.isDone() && kept.advance(blockers);
                return advanceHandedOff(handedOff, blockers) || progress;
            }

            @Override
            public boolean isDone() {
                return kept.isDone() && isWorkerIdle() && handedOff.isDone();
            }
        };
    }

    /** Returns when the worker has stopped. It needs no deadline, because all waits inside the work have one. */
    public void recall() {
        recalled = true;
        while (task != null && !task.isDone()) {
            // The worker may need this CPU, and a thread that has been interrupted cannot park.
            YieldingIdleStrategy.INSTANCE.idle();
        }
        task = null;
        recalled = false;
    }

    @Override
    public void close() {
        thread.shutdown();
    }

    private boolean advanceHandedOff(Pollable handedOff, @Nullable Blockers blockers) {
        if (!isWorkerIdle()) {
            boolean progress = progressed;
            if (progress) {
                progressed = false;
            }
            return progress;
        }
        if (handedOff.isDone() || !handedOff.advance(blockers)) {
            return false;
        }
        if (!handedOff.isDone()) {
            task = thread.submit(() -> runUntilStall(handedOff));
        }
        return true;
    }

    /** Returns whether the worker has given the work back, and rethrows what the work threw there. */
    private boolean isWorkerIdle() {
        Future<?> ended = task;
        if (ended != null && ended.isDone()) {
            task = null;
            if (ended.state() == Future.State.FAILED) {
                if (ended.exceptionNow() instanceof Error error) {
                    throw error;
                }
                throw (RuntimeException) ended.exceptionNow();
            }
        }
        return task == null;
    }

    private void runUntilStall(Pollable work) {
        long progressedAt = System.nanoTime();
        while (!recalled && !work.isDone() && System.nanoTime() - progressedAt < PATIENCE_NANOS) {
            if (work.advance(null)) {
                progressed = true;
                progressedAt = System.nanoTime();
            } else {
                YieldingIdleStrategy.INSTANCE.idle();
            }
        }
    }
}
