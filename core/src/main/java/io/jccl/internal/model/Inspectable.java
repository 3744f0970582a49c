package io.jccl.internal.model;

import java.util.List;

/** What a communicator shows to the project's own tools, beyond its API. */
public interface Inspectable {
    Layout layout();

    /**
     * Runs blocking calls, and returns the steps of their collectives, up to a limit. Times are in microseconds of
     * {@link System#nanoTime}.
     */
    List<Span> trace(Runnable calls, int mostSpans);
}
