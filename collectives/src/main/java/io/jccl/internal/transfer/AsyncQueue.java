package io.jccl.internal.transfer;

import io.jccl.internal.call.Group;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous tasks that have yet to run, in the order in which they were made. Any thread may add one, and the
 * thread that runs the calls takes them. Transfers of host memory may overtake: any wait posts them, unless they depend
 * on an earlier task.
 */
public final class AsyncQueue {
    private final Queue<AsyncTask> tasks = new ConcurrentLinkedQueue<>();
    private final Transfers transfers;
    private final Completions completions;
    private final CollectiveOrder order;
    private final AtomicBoolean cancellations = new AtomicBoolean();

    /** The number of groups with transfers that are in a stream. Later transfers must not be matched before those. */
    private final AtomicInteger transfersInStreams = new AtomicInteger();

    /** Whether a scan of the tasks could find one that may now be posted. */
    private volatile boolean changed;

    private boolean hasSkipped;
    private @Nullable AsyncTask running;

    public AsyncQueue(Transfers transfers, int rank) {
        this.transfers = transfers;
        completions = new Completions(rank);
        order = new CollectiveOrder(completions);
    }

    public AsyncTask add(Group group, CompletableFuture<Void> future) {
        AsyncTask task = new AsyncTask(group, future, this);
        tasks.add(task);
        if (group.isOnlyHostTransfers()) {
            changed = true;
        }
        return task;
    }

    public boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** Returns whether all tasks are of the kind that any wait posts, so that no thread must run them. */
    public boolean holdsOnlyHostTransfers() {
        return transfersInStreams.get() == 0
                && (tasks.isEmpty()
                        || tasks.stream().allMatch(task -> task.group().isOnlyHostTransfers()));
    }

    public Transfers transfers() {
        return transfers;
    }

    public CollectiveOrder order() {
        return order;
    }

    public Completions completions() {
        return completions;
    }

    /** Returns the oldest task. It stays queued until {@link #endRun}, so that later ones can see what they follow. */
    public @Nullable AsyncTask beginRun() {
        running = tasks.peek();
        return running;
    }

    public void endRun() {
        running = null;
        tasks.remove();
        if (hasSkipped) {
            changed = true;
        }
    }

    void noteCancellation() {
        cancellations.set(true);
        changed = true;
    }

    /** Takes 1 when a group with transfers is put in a stream, and -1 when it has ended. */
    public void countInStream(int change) {
        transfersInStreams.addAndGet(change);
        changed = true;
    }

    /** Posts the transfers that need not wait for an earlier task. */
    void postTransfers() {
        if (!changed) {
            return;
        }
        changed = false;
        hasSkipped = false;
        List<Group> earlier = new ArrayList<>();
        for (Iterator<AsyncTask> rest = tasks.iterator(); rest.hasNext(); ) {
            AsyncTask task = rest.next();
            if (mayPost(task, earlier)) {
                transfers.copyWithinRank(task.group());
                task.post(transfers);
                rest.remove();
            } else {
                hasSkipped |= task.group().isOnlyHostTransfers();
                earlier.add(task.group());
            }
        }
        if (cancellations.getAndSet(false)) {
            transfers.removeCancelled();
        }
    }

    private boolean mayPost(AsyncTask task, List<Group> earlier) {
        Group group = task.group();
        return group.isOnlyHostTransfers()
                && !task.equals(running)
                && transfersInStreams.get() == 0
                && earlier.stream().noneMatch(group::mustFollow)
                && group.selfTransfers().stream()
                        .noneMatch(
                                pair -> transfers.conflictWith(pair.send()) || transfers.conflictWith(pair.receive()));
    }
}
