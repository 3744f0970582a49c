package io.jccl.internal.model;

import java.util.List;

/** What a communicator shows to the project's own tools, beyond its API. */
public interface Inspectable {
    Layout layout();

    /**
     * Makes blocking calls, and returns the steps of their collectives, in microseconds of {@link System#nanoTime}. It
     * stops noting them at a number.
     */
    List<Span> trace(Runnable calls, int mostSpans);
}
