package io.jccl.internal.fabric;

import java.io.UncheckedIOException;
import java.util.Objects;

/** A link failed a step. The executor turns this into the exception that users see, once it has asked the peer. */
public final class LinkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int peer;

    /** The link's next slot belongs to another call. */
    public LinkException(int peer) {
        this.peer = peer;
    }

    /** The link broke. */
    public LinkException(int peer, UncheckedIOException cause) {
        super(Objects.requireNonNullElse(cause.getCause(), cause).getMessage(), cause);
        this.peer = peer;
    }

    public int peer() {
        return peer;
    }

    public boolean isMismatch() {
        return getCause() == null;
    }
}
