package io.jccl.internal.path;

import io.jccl.internal.call.Call;
import org.jspecify.annotations.Nullable;

/**
 * A way to move a collective's bytes between ranks. A path chooses an algorithm and a mover, and leaves the steps to a
 * schedule runner. The thread that runs the calls owns it.
 */
public interface DataPath {
    /**
     * Chooses the algorithm and lowers its schedule. This is local: it sends nothing, and waits for no other rank.
     *
     * @return an object that is valid until the next call is prepared, or null if this path cannot serve the call
     */
    @Nullable
    PreparedCall prepare(Call call);

    /** Drops what the path still holds of a call that has ended or failed. */
    default void reset() {}
}
