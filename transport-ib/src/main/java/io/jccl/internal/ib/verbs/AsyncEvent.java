package io.jccl.internal.ib.verbs;

/**
 * A problem that an adapter reports outside any completion.
 *
 * @param port the number of the port that it concerns, or {@link #NO_PORT}
 * @param description a clause
 */
public record AsyncEvent(int port, String description) {
    public static final int NO_PORT = 0;
}
