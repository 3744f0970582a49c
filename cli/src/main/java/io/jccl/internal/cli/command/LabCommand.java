package io.jccl.internal.cli.command;

import io.jccl.internal.cli.option.AlgorithmOptions;
import java.io.UncheckedIOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** What verify, explain and simulate share. They start no rank. */
@Command(sortOptions = false, abbreviateSynopsis = true, footerHeading = "%nExamples:%n")
abstract class LabCommand implements Callable<Integer> {
    @Mixin
    AlgorithmOptions algorithms = new AlgorithmOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    /** Returns the exit status, or throws {@link IllegalArgumentException} with what is wrong. */
    abstract int run();

    @Override
    public Integer call() {
        try {
            Thread.currentThread().setContextClassLoader(algorithms.additions().loader());
            return run();
        } catch (IllegalArgumentException | UncheckedIOException e) {
            System.err.println(spec.qualifiedName() + ": " + e.getMessage());
            return 1;
        }
    }
}
