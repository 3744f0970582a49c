package io.jccl.internal.transfer;

import io.jccl.internal.call.Call;
import io.jccl.internal.call.Group;
import io.jccl.internal.control.message.CallRecord.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The calls of one {@code async}, and their future. Any thread may cancel it, and the one that runs it owns it. */
public final class AsyncTask {
    private enum State {
        CANCELLABLE,
        CLAIMED,
        CANCELLED
    }

    private final Group group;
    private final CompletableFuture<Void> future;
    private final AsyncQueue queue;
    private final AtomicReference<State> state;
    private final long position;

    /** The transfer whose chained action has made this collective, if any. */
    private final @Nullable AsyncTask cause;

    /** The queue of finished tasks publishes this to the thread that completes the future. */
    private @Nullable Throwable error;

    /** The thread that is still inside {@code async}, if any. Until it leaves, nothing can be chained to the future. */
    private volatile @Nullable Thread creator = Thread.currentThread();

    private final AtomicBoolean sourcesUnreported;
    private volatile boolean reportingSources;

    AsyncTask(Group group, CompletableFuture<Void> future, AsyncQueue queue) {
        position = queue.order().nextPosition();
        cause = group.hasCollectives() ? queue.completions().causeOfAction() : null;
        reportingSources = group.reportsSources();
        sourcesUnreported = new AtomicBoolean(reportingSources);
        this.group = group;
        this.future = future;
        this.queue = queue;
        List<Call> calls = group.calls();
        boolean loneReceive = calls.size() == 1 && calls.getFirst().descriptor().kind() == Kind.RECEIVE;
        state = new AtomicReference<>(loneReceive ? State.CANCELLABLE : State.CLAIMED);
    }

    /** Cancels the task if it is a single receive that has no message yet, and returns whether it is cancelled. */
    public boolean cancel() {
        if (state.compareAndSet(State.CANCELLABLE, State.CANCELLED)) {
            queue.noteCancellation();
        }
        return isCancelled();
    }

    /** Records that the program is getting the future. */
    public void publish() {
        creator = null;
    }

    /** Returns whether this thread can complete the future without running the program's code. */
    boolean isUnseen() {
        return Thread.currentThread().equals(creator) && !reportingSources;
    }

    public void post(Transfers transfers) {
        if (group.transfers().isEmpty()) {
            finish(null);
        } else if (!isCancelled()) {
            transfers.post(group.transfers(), this);
        }
    }

    long position() {
        return position;
    }

    /** Throws if its collectives must not run at this point. */
    public void checkOrder() {
        queue.order().admit(position, cause);
    }

    public Group group() {
        return group;
    }

    public boolean isCancelled() {
        return state.get() == State.CANCELLED;
    }

    /** Returns false if the task was cancelled. Otherwise it can no longer be cancelled. */
    boolean claim() {
        return state.compareAndExchange(State.CANCELLABLE, State.CLAIMED) != State.CANCELLED;
    }

    /** Returns whether a thread waits for the future, or an action is chained to it. */
    boolean isAwaited() {
        return future.getNumberOfDependents() > 0;
    }

    /** Ends the task, with or without a failure. The future completes later, outside the running call. */
    void finish(@Nullable Throwable failure) {
        error = failure;
        if (claim()) {
            queue.completions().add(this);
        }
    }

    /** Ends the task and completes the future on this thread. No call may be running. */
    public void finishNow(@Nullable Throwable failure) {
        error = failure;
        if (claim()) {
            completeFuture();
        }
    }

    /** Any thread may call this repeatedly. While one runs the source callbacks, the others leave the future to it. */
    void completeFuture() {
        if (sourcesUnreported.getAndSet(false)) {
            reportSources();
            reportingSources = false;
        }
        if (reportingSources) {
            return;
        }
        if (error == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(error);
        }
    }

    private void reportSources() {
        try {
            if (error == null) {
                group.reportSources();
            }
        } catch (RuntimeException | Error e) {
            error = e;
        }
    }
}
