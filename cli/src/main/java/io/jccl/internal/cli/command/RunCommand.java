package io.jccl.internal.cli.command;

import io.jccl.internal.cli.hosts.Placement;
import io.jccl.internal.cli.launch.Program;
import io.jccl.internal.cli.option.HostOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jccl run}. */
@Command(
        name = "run",
        header = "Start the ranks of a job on this host, or on others over ssh.",
        customSynopsis = {
            "jccl run [--np N] [--hostfile FILE | --hosts LIST] [OPTIONS] FILE.java [ARGS...]",
            "       jccl run [--np N] [--hostfile FILE | --hosts LIST] [OPTIONS] -- COMMAND [ARGS...]"
        },
        description = "%nEach rank gets the variables that Communicator.fromEnvironment() reads. When a rank fails, the"
                + " others are stopped, and its status is returned.%n",
        sortOptions = false)
public final class RunCommand implements Callable<Integer> {
    @Mixin
    private HostOptions hosts = new HostOptions();

    @Option(names = "--keep-going", description = "Keep the other ranks running when one fails.")
    private boolean keepGoing;

    @Option(
            names = {"--class-path", "-cp"},
            paramLabel = "PATH",
            description = "Libraries that FILE.java needs besides JCCL.")
    private @Nullable String classPath;

    @Option(names = "--jvm-option", paramLabel = "OPTION", description = "A JVM flag for FILE.java, such as -Xmx4g.")
    private List<String> jvmOptions = new ArrayList<>();

    @Parameters(paramLabel = "PROGRAM", description = "FILE.java or a command, then its arguments.")
    private List<String> words = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!hosts.startsJob()) {
            throw hosts.usageError("Say how many ranks with --np, or where with --hostfile or --hosts.");
        }
        Placement placement = hosts.place();
        if (hosts.dryRun) {
            return hosts.printPlacement(placement);
        }
        NestedLaunchCheck.ofThisCommand()
                .ifPresent(copies -> System.err.println("jccl: " + copies + ", and each starts a job of its own."
                        + " For one job, let it start the program itself."));
        return hosts.launch(program(), placement, keepGoing);
    }

    private Program program() throws IOException {
        if (words.isEmpty()) {
            throw hosts.usageError("Name FILE.java or a command.");
        }
        if (words.getFirst().endsWith(".java")) {
            return Program.ofSource(Path.of(words.getFirst()), classPath, jvmOptions, words.subList(1, words.size()));
        }
        if (classPath != null || !jvmOptions.isEmpty()) {
            throw hosts.usageError("--class-path and --jvm-option are for FILE.java. Put them in the command.");
        }
        return Program.ofCommand(words);
    }
}
