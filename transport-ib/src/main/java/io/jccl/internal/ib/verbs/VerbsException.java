package io.jccl.internal.ib.verbs;

import java.io.IOException;

/** A verb failed. The message is a clause, to be put in a sentence. */
public final class VerbsException extends IOException {
    private static final long serialVersionUID = 1;

    private final int errno;

    public VerbsException(String message) {
        this(message, 0);
    }

    /** Takes C's error number, or 0 if there is none. */
    public VerbsException(String message, int errno) {
        super(message);
        this.errno = errno;
    }

    int errno() {
        return errno;
    }

    /** Returns whether this is how the kernel refuses to pin more memory. With a limit of 0 it says EPERM. */
    public boolean mayBeMemlock() {
        return errno == Constants.ENOMEM || errno == Constants.EPERM;
    }
}
