package io.jccl.internal.cli.command;

import io.jccl.internal.cli.BenchProcess;
import io.jccl.internal.cli.option.JobOptions;
import java.io.IOException;
import java.util.List;
import java.util.function.IntSupplier;
import picocli.CommandLine.Model.CommandSpec;

/** Runs a command that is no benchmark where benchmarks run: in a JVM with a rank's flags, which allow native calls. */
final class RankJvm {
    private RankJvm() {}

    /** Does the work if this JVM is such a one, and otherwise hands the command line on. Returns the exit status. */
    static int run(BenchHost host, JobOptions job, CommandSpec command, IntSupplier work)
            throws IOException, InterruptedException {
        if (host instanceof BenchProcess) {
            return work.getAsInt();
        }
        List<String> arguments = command.root().commandLine().getParseResult().originalArgs();
        return host.run(_ -> work.getAsInt() == 0, job, arguments);
    }
}
