package io.jccl.internal.stream;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The thread that runs the host's side of staged calls while they stand in a stream. It has the executor to itself
 * until it is drained. Whoever has the communicator's turn owns this handle.
 */
final class Proxy implements AutoCloseable {
    private static final long SLICE_MILLIS = 100;

    private final ExecutorService thread;
    private volatile @Nullable Thread worker;
    private @Nullable Future<?> last;

    Proxy(int rank) {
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

    /** Returns whether it has had tasks since it was last drained. */
    boolean mayBeAtWork() {
        return last != null;
    }

    /** Returns whether a task has yet to end. If none has, it counts as drained. */
    boolean isAtWork() {
        if (last != null && last.isDone()) {
            last = null;
        }
        return last != null;
    }

    /** Any thread may ask. */
    boolean isCaller() {
        return Thread.currentThread().equals(worker);
    }

    /** Returns when all tasks have ended. An interrupt runs {@code abort}, which ends them soon, and stays set. */
    void drain(Runnable whileWaiting, Runnable abort) {
        boolean interrupted = false;
        while (last != null && !isCaller()) {
            try {
                last.get(SLICE_MILLIS, TimeUnit.MILLISECONDS);
                last = null;
            } catch (TimeoutException _) {
                whileWaiting.run();
            } catch (ExecutionException _) {
                last = null;
            } catch (InterruptedException _) {
                interrupted = true;
                abort.run();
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
