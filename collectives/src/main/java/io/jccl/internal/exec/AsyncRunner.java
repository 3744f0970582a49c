package io.jccl.internal.exec;

import io.jccl.internal.call.Group;
import io.jccl.internal.progress.Backoff;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.transfer.AsyncQueue;
import io.jccl.internal.transfer.AsyncTask;
import io.jccl.internal.transfer.TransferReview;
import io.jccl.internal.transfer.Transfers;

/**
 * Runs a rank's asynchronous tasks, and advances their transfers between calls. Their errors go to their futures.
 * Whoever has the communicator's turn owns it.
 */
public final class AsyncRunner {
    private final Executor executor;
    private final AsyncQueue queue;
    private final Transfers transfers;
    private final TransferReview review;
    private final ProgressEngine waiter;
    private final Backoff pace;
    private long activeNanos;

    AsyncRunner(
            Executor executor,
            AsyncQueue queue,
            Transfers transfers,
            TransferReview review,
            ProgressEngine waiter,
            Backoff pace) {
        this.executor = executor;
        this.queue = queue;
        this.transfers = transfers;
        this.review = review;
        this.waiter = waiter;
        this.pace = pace;
    }

    /** Any thread may use it. */
    public AsyncQueue queue() {
        return queue;
    }

    /** Returns whether transfers are posted. Any thread may ask. */
    public boolean hasTransfers() {
        return transfers.mayHavePending();
    }

    /** Runs the tasks with collectives to their end, and posts the others. */
    public void runTasks() {
        while (!queue.isEmpty()) {
            executor.streamCalls().awaitProxy();
            AsyncTask task = queue.beginRun();
            if (task != null) {
                run(task);
            }
        }
    }

    /** Polls the transfers once, unless the proxy does that. Returns whether they got on. */
    public boolean poll() {
        if (executor.streamCalls().isProxyAtWork()) {
            return false;
        }
        try {
            return waiter.poll();
        } catch (RuntimeException | Error e) {
            executor.failCalls(e);
            return true;
        } finally {
            if (!transfers.hasPending()) {
                executor.releaseBuffers();
            }
        }
    }

    /** Lets time pass between polls: the more, the longer nothing has happened. It needs no turn. */
    public void pause(boolean afterActivity) {
        long now = System.nanoTime();
        if (afterActivity) {
            activeNanos = now;
        } else {
            pace.pause(now - activeNanos);
        }
    }

    /** Waits for all transfers that are posted, and throws if one has failed. */
    public void awaitTransfers() {
        try {
            executor.awaitTransfers();
        } finally {
            queue.completions().completeAll();
        }
    }

    /** Does the same for the last time, and leaves the errors to the futures. */
    public void finishTransfers() {
        review.noteClosing();
        try {
            if (hasTransfers()) {
                executor.streamCalls().awaitProxy();
                executor.awaitTransfers();
            }
        } catch (RuntimeException alreadyInTheFutures) {
            // The program learns of it there.
        }
        queue.completions().completeAll();
    }

    private void run(AsyncTask task) {
        Group group = task.group();
        boolean posted = false;
        Throwable error = null;
        try {
            if (group.hasCollectives()) {
                executor.run(task::checkOrder);
                executor.run(group);
            } else if (!task.isCancelled()) {
                executor.run(() -> executor.prepareTransfers(group));
                task.post(transfers);
                posted = true;
            }
        } catch (RuntimeException | Error e) {
            error = e;
        }
        queue.endRun();
        if (!posted) {
            task.finishNow(error);
        }
    }
}
