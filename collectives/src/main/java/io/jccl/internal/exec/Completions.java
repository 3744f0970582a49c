package io.jccl.internal.exec;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Completes the futures of transfers, in the order in which they have ended. A transfer may end in the middle of
 * another call, where the program's chained actions must not run, so other threads do that. Any thread may call it.
 */
public final class Completions {
    private static final long IDLE_MILLIS = 250;

    private final Queue<AsyncTask> finished = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final AtomicInteger running = new AtomicInteger();
    private final ExecutorService threads;

    Completions(int rank) {
        // It needs no closing, as its threads end when they are idle. There is one more for each action that blocks.
        threads = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                IDLE_MILLIS,
                TimeUnit.MILLISECONDS,
                new SynchronousQueue<>(),
                Thread.ofPlatform().daemon().name("jccl-completion-" + rank).factory());
    }

    /** Completes all that have ended, on this thread. A task stays listed until then, so that none is overtaken. */
    public void completeAll() {
        if (finished.isEmpty()) {
            return;
        }
        running.incrementAndGet();
        try {
            for (AsyncTask task = finished.peek(); task != null; task = finished.peek()) {
                task.completeFuture();
                finished.remove(task);
            }
        } finally {
            running.decrementAndGet();
        }
    }

    /** Returns whether a chained action may be about to make a call. */
    public boolean areBusy() {
        return !finished.isEmpty() || running.get() > 0;
    }

    void add(AsyncTask task) {
        if (task.isUnseen() && finished.isEmpty()) {
            task.completeFuture();
            return;
        }
        finished.add(task);
        if (scheduled.compareAndSet(false, true)) {
            threads.execute(() -> {
                scheduled.set(false);
                completeAll();
            });
        }
    }
}
