package io.jccl.internal.transfer;

import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of transfers, in the order in which they have ended. A transfer may end in the middle of
 * another call, where the program's chained actions must not run, so other threads do that. Any thread may call it.
 */
public final class Completions {
    private static final long IDLE_MILLIS = 250;

    private final Queue<AsyncTask> finished = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** The task whose chained actions each thread is running. */
    private final Map<Thread, AsyncTask> inActions = new ConcurrentHashMap<>();

    private final ExecutorService threads;

    Completions(int rank) {
        // The pool needs no closing, as idle threads end. It grows by one thread for each action that blocks.
        threads = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                IDLE_MILLIS,
                TimeUnit.MILLISECONDS,
                new SynchronousQueue<>(),
                Thread.ofPlatform().daemon().name("jccl-completion-" + rank).factory());
    }

    /** Completes all that have ended, on this thread. A task stays queued until then, so that none is overtaken. */
    public void completeAll() {
        Thread thread = Thread.currentThread();
        for (AsyncTask task = finished.peek(); task != null; task = finished.peek()) {
            AsyncTask outer = inActions.put(thread, task);
            try {
                task.completeFuture();
            } finally {
                inActions.compute(thread, (_, _) -> outer);
            }
            finished.remove(task);
        }
    }

    /** If this thread is about to wait inside an action, has another thread complete the remaining futures. */
    public void beforeWaiting() {
        if (isInAction() && !finished.isEmpty()) {
            schedule();
        }
    }

    /** Returns whether this thread runs an action that is chained to a transfer. */
    public boolean isInAction() {
        return causeOfAction() != null;
    }

    /** Returns whether futures have yet to be completed, whose actions may make calls. */
    public boolean areDue() {
        return !finished.isEmpty();
    }

    public Set<Thread> threadsInActions() {
        return inActions.keySet();
    }

    /** Returns the task whose action this thread runs, if any. */
    @Nullable
    AsyncTask causeOfAction() {
        return inActions.isEmpty() ? null : inActions.get(Thread.currentThread());
    }

    void add(AsyncTask task) {
        if (task.isUnseen() && finished.isEmpty()) {
            task.completeFuture();
        } else {
            finished.add(task);
            schedule();
        }
    }

    private void schedule() {
        if (scheduled.compareAndSet(false, true)) {
            threads.execute(() -> {
                scheduled.set(false);
                completeAll();
            });
        }
    }
}
