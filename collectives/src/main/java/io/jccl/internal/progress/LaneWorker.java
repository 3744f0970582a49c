package io.jccl.internal.progress;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * A thread that borrows work for as long as it flows. Work that stalls goes back to the lender, whose {@link
 * ProgressEngine} so remains the one place that heeds failure and the deadline. The thread that runs the calls owns
 * this handle.
 */
public final class LaneWorker implements AutoCloseable {
    /** Several slots' time on a wire that one thread cannot fill. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(3);

    private final ExecutorService thread;
    private @Nullable Future<?> task;
    private volatile boolean recalled;
    private volatile boolean progressed;

    public LaneWorker(int rank) {
        thread = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().daemon().name("jccl-helper-" + rank).factory());
    }

    /** Returns work that ends with both, and lends the second whenever it gets on. {@link #recall} must follow. */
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

    /** Returns when the thread has let go of the work, whose own waits all have deadlines. It never throws. */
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

    /** Throws what the work has thrown on the thread. */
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
