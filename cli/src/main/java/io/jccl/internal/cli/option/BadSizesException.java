package io.jccl.internal.cli.option;

import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** A size cannot be read, or the sizes make no sweep. nccl-tests has an exit status for this alone. */
public final class BadSizesException extends ParameterException {
    private static final long serialVersionUID = 1;

    public BadSizesException(CommandLine command, IllegalArgumentException cause) {
        super(command, cause.getMessage(), cause);
    }
}
