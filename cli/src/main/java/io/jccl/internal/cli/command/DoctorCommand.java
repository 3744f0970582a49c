package io.jccl.internal.cli.command;

import io.jccl.internal.cli.doctor.Doctor;
import io.jccl.internal.cli.option.Converters;
import io.jccl.internal.cli.option.HostOptions;
import io.jccl.internal.cli.option.JobOptions;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code jccl doctor}. */
@Command(
        name = "doctor",
        description = {
            "Checks this host, and gives the fix for each problem. It changes nothing.",
            "Run as a job, it checks every host, measures each pair of them, and names a slow link or rank.",
            "The exit status is 1 if a check fails."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  jccl doctor", "  jccl doctor --hosts node[1-4]", "  srun --nodes 4 jccl doctor"})
public final class DoctorCommand implements Callable<Integer> {
    @Option(
            names = {"--np", "-np"},
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Start N processes. With neither this nor hosts, join the launcher's job, if there is one.")
    @Nullable
    Integer processes;

    @Mixin
    HostOptions hosts = new HostOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    private final BenchHost host;

    public DoctorCommand(BenchHost host) {
        this.host = host;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        JobOptions job = new JobOptions();
        job.processes = processes;
        job.hosts = hosts;
        return RankJvm.run(
                host,
                job,
                spec,
                () -> Doctor.run(System.getenv(), spec.commandLine().getOut()));
    }
}
