package io.jccl.internal.api;

import java.time.Duration;

/** The future of an asynchronous call, as a binding for another language waits for it. See also {@link Embedded}. */
public interface Awaitable {
    /**
     * Waits for a while, and returns whether the future is done. The binding can handle signals between such slices.
     *
     * @param programBlocked whether no other thread of the program could make a call meanwhile. Only then can the wait
     *     be part of a deadlock
     */
    boolean await(Duration slice, boolean programBlocked) throws InterruptedException;
}
