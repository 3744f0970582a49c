package io.jccl.internal.cli.command;

import io.jccl.internal.cli.doctor.Doctor;
import io.jccl.internal.cli.option.HostOptions;
import io.jccl.internal.cli.option.JobOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code jccl doctor}. */
@Command(
        name = "doctor",
        description = {
            "Check this host, and give the fix for each problem. It changes nothing.",
            "Run as a job, it checks every host, measures each pair of them, and names a slow link or rank.",
            "It is a job with --np or hosts, or under a launcher such as srun.",
            "The exit status is 1 if a check fails."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  jccl doctor", "  jccl doctor --hosts node[1-4]", "  srun --nodes 4 jccl doctor"})
public final class DoctorCommand extends Subcommand {
    @Mixin
    private HostOptions hosts = new HostOptions();

    @Override
    public Integer call() throws Exception {
        JobOptions job = new JobOptions();
        job.hosts = hosts;
        return root().runInRankJvm(job, () -> Doctor.run(System.getenv(), System.out));
    }
}
