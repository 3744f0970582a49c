package io.jccl.internal.cli;

import io.jccl.internal.cli.command.NestedLaunchCheck;
import io.jccl.internal.cli.hosts.Placement;
import io.jccl.internal.cli.launch.Console;
import io.jccl.internal.cli.launch.Launcher;
import io.jccl.internal.cli.launch.Program;
import io.jccl.internal.cli.option.HostOptions;
import io.jccl.internal.cli.option.JobOptions;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Repeats the command in new JVMs. Even a single rank gets one, because it needs flags that this JVM lacks, and only a
 * parent process can filter out the warning that those flags cause.
 */
final class RankJvmLauncher {
    private RankJvmLauncher() {}

    static int launch(JobOptions job, List<String> arguments) throws IOException, InterruptedException {
        List<String> words = Stream.concat(arguments.stream(), job.algorithms.forRanks().stream())
                .toList();
        Program program = Program.ofOwnClass(RankMain.class, job.algorithms.compiled(), job.jvmOptions, words);
        HostOptions hosts = job.hosts;
        if (!hosts.startsJob()) {
            if (hosts.dryRun || hosts.tagOutput) {
                throw hosts.usageError("--dry-run and --tag-output need --np, --hostfile or --hosts.");
            }
            return new Launcher(Console.ofThisProcess(false), false).runAsThisProcess(program);
        }
        Placement placement = hosts.place();
        if (hosts.dryRun) {
            return hosts.printPlacement(placement);
        }
        Optional<String> copies = NestedLaunchCheck.ofThisCommand();
        if (copies.isPresent()) {
            throw hosts.usageError(copies.get() + ", and each would measure a job of its own."
                    + " Leave out --np, --hostfile and --hosts, and they join one job.");
        }
        return hosts.launch(program, placement, false);
    }
}
