package io.jccl.internal.progress;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Something that gets on without ever waiting, when it is polled. */
public interface Pollable {
    /**
     * Does what it can, and returns whether that was anything.
     *
     * @param blockers if given, learns which links were not ready
     */
    boolean advance(@Nullable Blockers blockers);

    boolean isDone();

    /** Returns the wait for something that others do. {@code review} is asked who holds it up when it has stalled. */
    static Pollable until(BooleanSupplier done, Consumer<Blockers> review) {
        return new Pollable() {
            @Override
            public boolean advance(@Nullable Blockers blockers) {
                if (blockers != null) {
                    review.accept(blockers);
                }
                return false;
            }

            @Override
            public boolean isDone() {
                return done.getAsBoolean();
            }
        };
    }
}
