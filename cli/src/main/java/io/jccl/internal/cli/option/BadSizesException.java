package io.jccl.internal.cli.option;

import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** A size is malformed, or the sizes make no sweep. As in nccl-tests, this has an exit status of its own. */
public final class BadSizesException extends ParameterException {
    private static final long serialVersionUID = 1;

    BadSizesException(CommandLine command, IllegalArgumentException cause) {
        super(command, cause.getMessage(), cause);
    }
}
