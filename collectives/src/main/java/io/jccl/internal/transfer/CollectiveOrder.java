package io.jccl.internal.transfer;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an action that is chained to a posted transfer from making a collective out of order. Later collectives do not
 * wait for the transfer, so whether they come before the action's depends on timing, and may differ between ranks. Two
 * of one size would then be swapped without any error.
 */
public final class CollectiveOrder {
    private final Completions completions;

    /** Each task gets the next even position. A blocking call has the odd one after that of the latest task. */
    private final AtomicLong lastPosition = new AtomicLong();

    private long latestCollective;

    CollectiveOrder(Completions completions) {
        this.completions = completions;
    }

    /** Checks a collective that the current thread is making. That thread holds the communicator's lock. */
    public void admit() {
        admit(lastPosition.get() + 1, completions.causeOfAction());
    }

    /** Any thread may call it. */
    long nextPosition() {
        return lastPosition.addAndGet(2);
    }

    /** Checks a collective at a position in program order. {@code cause} is the task whose action made it, if any. */
    void admit(long position, @Nullable AsyncTask cause) {
        if (cause == null) {
            latestCollective = Math.max(latestCollective, position);
        } else if (cause.position() < latestCollective) {
            throw new IllegalStateException("An action that is chained to a send or receive has made a collective,"
                    + " but a later collective has not waited for that transfer and has run first. Wait for the"
                    + " future, and make both collectives on one thread.");
        }
    }
}
