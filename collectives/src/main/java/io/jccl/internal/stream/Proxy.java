package io.jccl.internal.stream;

import io.jccl.CommAbortedException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that runs the host's side of staged calls while their stream waits. It has the executor to itself until it
 * is drained. The thread that holds the communicator's lock owns this handle.
 */
public final class Proxy implements AutoCloseable {
    private static final long WAIT_SLICE_MILLIS = 100;

    private final ExecutorService thread;
    private final Runnable whileWaiting;
    private final Consumer<Throwable> failJob;
    private volatile @Nullable Thread worker;
    private @Nullable Future<?> last;

    Proxy(int rank, Runnable whileWaiting, Consumer<Throwable> failJob) {
        this.whileWaiting = whileWaiting;
        this.failJob = failJob;
        thread = Executors.newSingleThreadExecutor(task -> {
            Thread made =
                    Thread.ofPlatform().daemon().name("jccl-proxy-" + rank).unstarted(task);
            worker = made;
            return made;
        });
    }

    /** Takes a task that has a deadline of its own, and reports its own failure. */
    void add(Runnable task) {
        last = thread.submit(task);
    }

    /** Returns whether it has been given a task since it was last drained. */
    public boolean mayBeBusy() {
        return last != null;
    }

    /** Returns whether a task has yet to end. If none has, the proxy counts as drained. */
    public boolean isBusy() {
        if (last != null && last.isDone()) {
            last = null;
        }
        return last != null;
    }

    /** Any thread may ask. */
    public boolean isCurrentThread() {
        return Thread.currentThread().equals(worker);
    }

    /** Returns when all tasks have ended. An interrupt fails the job, which ends them soon, and stays set. */
    public void drain() {
        boolean interrupted = false;
        while (last != null && !isCurrentThread()) {
            try {
                last.get(WAIT_SLICE_MILLIS, TimeUnit.MILLISECONDS);
                last = null;
            } catch (TimeoutException _) {
                whileWaiting.run();
            } catch (ExecutionException _) {
                last = null;
            } catch (InterruptedException _) {
                interrupted = true;
                failJob.accept(
                        new CommAbortedException("The thread was interrupted while it waited for an earlier call."));
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
