package io.jccl.internal.cli.doctor;

import io.jccl.CommException;
import io.jccl.Communicator;
import io.jccl.internal.cli.doctor.Finding.Verdict;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.topology.SystemFiles;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Checks this host and, as a rank of a job, the whole job. */
public final class Doctor {
    private static final Path ROOT = Path.of("/");

    private Doctor() {}

    /** Returns the exit status. In a job only rank 0 prints and fails, so that no launcher kills it mid-report. */
    public static int run(Map<String, String> environment, PrintStream out) {
        Variables variables = Variables.of(environment);
        List<Finding> findings = new ArrayList<>(HostChecks.run(ROOT, environment));
        try {
            if (RankAndSize.find(variables)
                    .filter(rankAndSize -> rankAndSize.size() > 1)
                    .isPresent()) {
                try (Communicator comm = Communicator.fromEnvironment()) {
                    List<Finding> ofJob = new JobChecks(comm).run(hostName(variables), findings);
                    return comm.rank() == 0 ? report(ofJob, out) : 0;
                }
            }
        } catch (CommException e) {
            findings.add(Finding.fail(
                    "job",
                    hostName(variables) + ": " + e.getMessage(),
                    "start all ranks with the same valid settings, and let them reach each other by TCP"));
        }
        return report(findings, out);
    }

    private static int report(List<Finding> findings, PrintStream out) {
        findings.forEach(finding -> out.println(finding.line()));
        long failures = count(findings, Verdict.FAIL);
        out.printf("%nFailures: %d. Warnings: %d.%n", failures, count(findings, Verdict.WARN));
        return failures == 0 ? 0 : 1;
    }

    private static long count(List<Finding> findings, Verdict verdict) {
        return findings.stream().filter(finding -> finding.verdict() == verdict).count();
    }

    private static String hostName(Variables variables) {
        return variables
                .read(Variable.HOSTID, Function.identity())
                .orElseGet(() -> SystemFiles.text(ROOT.resolve("proc/sys/kernel/hostname")));
    }
}
