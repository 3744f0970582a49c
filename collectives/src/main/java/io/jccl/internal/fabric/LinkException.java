package io.jccl.internal.fabric;

import java.io.UncheckedIOException;
import java.util.Objects;

/** A link has failed. The progress engine asks the peer why, and throws the exception that users see. */
public final class LinkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int peer;

    /** Reports that the link's next slot belongs to another call. */
    public LinkException(int peer) {
        this.peer = peer;
    }

    /** Reports that the link has broken. */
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
