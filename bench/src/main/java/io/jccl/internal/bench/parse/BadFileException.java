package io.jccl.internal.bench.parse;

/** A file that cannot be read or written. The message is for the user. */
public final class BadFileException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public BadFileException(String message) {
        super(Text.printable(message));
    }

    BadFileException(String file, int line, String cause) {
        this(file + ", line " + line + ": " + cause);
    }
}
