package io.jccl.internal.cli.command;

import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A subcommand of {@code jccl}. Its {@code call} returns the exit status. */
abstract class Subcommand implements Callable<Integer> {
    @Spec
    CommandSpec spec = CommandSpec.create();

    RankJvm root() {
        return (RankJvm) spec.root().userObject();
    }

    /** Returns the whole command line, which reports record. */
    List<String> arguments() {
        return spec.root().commandLine().getParseResult().originalArgs();
    }

    ParameterException usageError(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    /** Prints what is wrong with the user's input, and returns the exit status for that. */
    int fail(Exception cause) {
        System.err.println(spec.qualifiedName() + ": " + cause.getMessage());
        return 1;
    }
}
