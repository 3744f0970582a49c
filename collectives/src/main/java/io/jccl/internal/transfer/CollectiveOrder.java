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

    /** Each task gets the next even number. A blocking call has the odd one behind the latest task's. */
    private final AtomicLong lastPosition = new AtomicLong();

    private long latestCollective;

    CollectiveOrder(Completions completions) {
        this.completions = completions;
    }

    /** Checks a collective that this thread makes now. It has the turn. */
    public void admit() {
        admit(lastPosition.get() + 1, completions.causeOfAction());
    }

    /** Any thread may call it. */
    long nextPosition() {
        return lastPosition.addAndGet(2);
    }

    /** Checks a collective at a position of the program, which the action of a task may have made. */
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
