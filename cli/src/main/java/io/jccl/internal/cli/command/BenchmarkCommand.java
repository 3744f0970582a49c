package io.jccl.internal.cli.command;

import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.ExitStatus;
import io.jccl.internal.cli.lab.Proofs;
import io.jccl.internal.cli.option.JobOptions;
import io.jccl.internal.model.Inspectable;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Topology;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What {@code jccl bench} and its subcommands share. Options are checked here, once, before any rank starts. */
@Command(exitCodeOnInvalidInput = ExitStatus.BAD_USAGE, sortOptions = false, abbreviateSynopsis = true)
abstract class BenchmarkCommand implements Callable<Integer> {
    @Mixin
    JobOptions job = new JobOptions();

    @Spec
    CommandSpec spec = CommandSpec.create();

    private final BenchHost host;

    BenchmarkCommand(BenchHost host) {
        this.host = host;
    }

    /** Makes the benchmark, or throws {@link IllegalArgumentException} with what is wrong with the options. */
    abstract Benchmark benchmark(CommandLine command, List<String> arguments);

    boolean comparesAlgorithms() {
        return false;
    }

    /** Proves every collective of the users' algorithms, since the benchmark's own exchanges may run by them too. */
    private Benchmark provingFirst(Benchmark benchmark) {
        List<Algorithm> unproven = job.algorithms.usersInUse();
        return comm -> {
            Topology topology = ((Inspectable) comm).layout().topology();
            for (Algorithm algorithm : unproven) {
                for (Collective collective : Collective.values()) {
                    Proofs.require(algorithm, collective, topology, -1);
                }
            }
            return benchmark.run(comm);
        };
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        CommandLine command = spec.commandLine();
        if (!command.getParent().getParseResult().matchedArgs().isEmpty()) {
            throw new ParameterException(command, "Put the options after \"" + spec.name() + "\".");
        }
        List<String> arguments = spec.root().commandLine().getParseResult().originalArgs();
        Benchmark benchmark;
        try {
            if (job.algorithms.names().size() > 1 && !comparesAlgorithms()) {
                throw new IllegalArgumentException("This benchmark compares no algorithms. Name one.");
            }
            benchmark = provingFirst(benchmark(command, arguments));
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command, e.getMessage(), e);
        }
        return host.run(benchmark, job, arguments);
    }
}
