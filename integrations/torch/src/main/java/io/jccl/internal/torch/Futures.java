package io.jccl.internal.torch;

import java.util.concurrent.Future;

/** Python needs the failure itself, which {@code join} would wrap. */
final class Futures {
    private Futures() {}

    /** Returns the result of a future that is done, or throws what it failed with. */
    static <T> T outcomeOf(Future<T> future) {
        if (future.state() != Future.State.FAILED) {
            return future.resultNow();
        }
        throw future.exceptionNow() instanceof RuntimeException failure
                ? failure
                : new IllegalStateException(future.exceptionNow());
    }
}
