package io.jccl.internal.comm;

import io.jccl.internal.api.Awaitable;
import io.jccl.internal.transfer.AsyncTask;
import io.jccl.internal.transfer.Completions;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * The future of an asynchronous call. It records which threads wait for it, because only an awaited transfer can be
 * part of a deadlock. A wait with a time limit does not count, as the program may then make the missing call.
 */
final class CallFuture extends CompletableFuture<Void> implements Awaitable {
    /** A waiting thread polls for this long itself, which saves waking two other threads for a quick reply. */
    private static final long POLLING_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** This keeps the communicator reachable, so that it is not closed as dropped while the call runs. */
    @SuppressWarnings("UnusedVariable")
    private final Object communicator;

    private final ProgramThreads threads;
    private final Completions completions;
    private final Runnable wakeProgress;
    private final Runnable poll;
    private volatile @Nullable AsyncTask task;
    private volatile boolean progressWoken;
    private volatile boolean limited;

    /** Takes an action that wakes the progress thread, and one that polls the transfers once on the current thread. */
    CallFuture(
            Object communicator,
            ProgramThreads threads,
            Completions completions,
            Runnable wakeProgress,
            Runnable poll) {
        this.communicator = communicator;
        this.threads = threads;
        this.completions = completions;
        this.wakeProgress = wakeProgress;
        this.poll = poll;
    }

    void setTask(AsyncTask started) {
        task = started;
    }

    /** Cancels only a receive that has not started. Otherwise the caller would reuse buffers that are still in use. */
    @Override
    public boolean cancel(boolean mayInterrupt) {
        AsyncTask started = task;
        if (started == null || !started.cancel()) {
            return false;
        }
        wakeProgress.run();
        return super.cancel(mayInterrupt);
    }

    @Override
    public Void join() {
        beginWait(!limited);
        try {
            return super.join();
        } finally {
            threads.setWaiting(false);
        }
    }

    @Override
    public Void get() throws InterruptedException, ExecutionException {
        beginWait(!limited);
        try {
            return super.get();
        } finally {
            threads.setWaiting(false);
        }
    }

    @Override
    public Void get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        beginWait(false);
        return super.get(timeout, unit);
    }

    @Override
    public CompletableFuture<Void> orTimeout(long timeout, TimeUnit unit) {
        limited = true;
        return super.orTimeout(timeout, unit);
    }

    @Override
    public CompletableFuture<Void> completeOnTimeout(Void value, long timeout, TimeUnit unit) {
        limited = true;
        return super.completeOnTimeout(null, timeout, unit);
    }

    @Override
    public boolean await(Duration slice, boolean programBlocked) throws InterruptedException {
        long pollingEnd = System.nanoTime() + Math.min(slice.toNanos(), POLLING_NANOS);
        // Only the first slice polls, because a future that is being polled has no dependent and so no deadline.
        while (!progressWoken && !isDone() && System.nanoTime() - pollingEnd < 0) {
            poll.run();
            YieldingIdleStrategy.INSTANCE.idle();
        }
        if (programBlocked) {
            threads.setAllWaiting(true);
        }
        try {
            get(slice.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | CancellationException | TimeoutException _) {
            // The caller asks the future how it has ended.
        } finally {
            if (programBlocked) {
                threads.setAllWaiting(false);
            }
        }
        return isDone();
    }

    private void beginWait(boolean unlimited) {
        if (isDone()) {
            return;
        }
        if (!progressWoken) {
            progressWoken = true;
            wakeProgress.run();
        }
        completions.beforeWaiting();
        threads.setWaiting(unlimited);
    }
}
