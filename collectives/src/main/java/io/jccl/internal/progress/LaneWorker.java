package io.jccl.internal.progress;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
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
    private @Nullable Future<?> loan;
    private volatile boolean recalled;
    private volatile boolean progressed;

    public LaneWorker(int rank) {
        thread = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().daemon().name("jccl-helper-" + rank).factory());
    }

    /** Returns work that ends with both, and lends the second whenever it gets on. {@link #recall} must follow. */
    public Pollable share(Pollable kept, Pollable lent) {
        return new Pollable() {
            @Override
            public boolean advance(@Nullable Blockers blockers) {
                boolean progress = !kept.isDone() && kept.advance(blockers);
                return advanceLent(lent, blockers) || progress;
            }

            @Override
            public boolean isDone() {
                return kept.isDone() && isBack() && lent.isDone();
            }
        };
    }

    /** Returns when the thread has let go of the work, whose own waits all have deadlines. It never throws. */
    @SuppressWarnings("ThreadPriorityCheck")
    public // The thread may need this CPU, and a rank that is interrupted cannot park.
    void recall() {
        recalled = true;
        while (loan != null && !loan.isDone()) {
            Thread.yield();
        }
        loan = null;
        recalled = false;
    }

    @Override
    public void close() {
        thread.shutdown();
    }

    private boolean advanceLent(Pollable lent, @Nullable Blockers blockers) {
        if (!isBack()) {
            boolean progress = progressed;
            if (progress) {
                progressed = false;
            }
            return progress;
        }
        if (lent.isDone() || !lent.advance(blockers)) {
            return false;
        }
        if (!lent.isDone()) {
            loan = thread.submit(() -> runWhileItFlows(lent));
        }
        return true;
    }

    /** Throws what the work has thrown on the thread. */
    private boolean isBack() {
        Future<?> ended = loan;
        if (ended != null && ended.isDone()) {
            loan = null;
            if (ended.state() == Future.State.FAILED) {
                if (ended.exceptionNow() instanceof Error error) {
                    throw error;
                }
                throw (RuntimeException) ended.exceptionNow();
            }
        }
        return loan == null;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding only saves time; nothing depends on it.
    private void runWhileItFlows(Pollable work) {
        long flowedAt = System.nanoTime();
        while (!recalled && !work.isDone() && System.nanoTime() - flowedAt < PATIENCE_NANOS) {
            if (work.advance(null)) {
                progressed = true;
                flowedAt = System.nanoTime();
            } else {
                Thread.yield();
            }
        }
    }
}
