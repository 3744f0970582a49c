package io.jccl.internal.transfer;

import io.jccl.internal.progress.Blockers;
import io.jccl.internal.progress.Pollable;
import org.jspecify.annotations.Nullable;

/** Transfers that were posted together, and whose end is reported together. {@link Transfers} owns it. */
public final class TransferBatch implements Pollable {
    private final @Nullable AsyncTask task;
    private int unfinished;
    private boolean progressed;
    private @Nullable Throwable error;

    /** Takes the task that the batch completes, or null if the running call waits for it. */
    TransferBatch(@Nullable AsyncTask task) {
        this.task = task;
    }

    void add() {
        unfinished++;
    }

    /** Ends one of the transfers, with or without a failure. */
    void finishOne(@Nullable Throwable cause) {
        progressed = true;
        if (error == null) {
            error = cause;
        }
        if (--unfinished == 0 && task != null) {
            task.finish(error);
        }
    }

    void noteProgress() {
        progressed = true;
    }

    /** The progress engine advances all transfers itself, so this only says whether these have made progress. */
    @Override
    public boolean advance(@Nullable Blockers blockers) {
        boolean progress = progressed;
        progressed = false;
        return progress;
    }

    @Override
    public boolean isDone() {
        return unfinished == 0;
    }

    boolean isAsync() {
        return task != null;
    }

    /** Returns whether the program is waiting for it. */
    boolean isAwaited() {
        return task == null || task.isAwaited();
    }

    /** Returns false if its receive was cancelled. Otherwise that can no longer be cancelled. */
    boolean claim() {
        return task == null || task.claim();
    }

    boolean isCancelled() {
        return task != null && task.isCancelled();
    }
}
