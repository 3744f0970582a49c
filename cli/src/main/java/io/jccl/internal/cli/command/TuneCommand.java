package io.jccl.internal.cli.command;

import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.algorithm.Algorithms;
import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.Tuner;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.bench.spec.Workload;
import io.jccl.internal.cli.option.Converters;
import io.jccl.internal.cli.option.OutputOptions;
import io.jccl.internal.cli.option.SizeRange;
import io.jccl.internal.model.Tuning;
import io.jccl.internal.model.TuningFile;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jccl tune}. */
@Command(
        name = "tune",
        header = "Measure every algorithm on this job, and write the file that JCCL_TUNING_FILE names.",
        footerHeading = "%nExample:%n",
        footer = "  jccl tune --hosts node[1-4]:8 -o cluster.tuning")
public final class TuneCommand extends BenchmarkCommand {
    private static final List<String> TUNABLE =
            List.of("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "barrier");

    @Parameters(paramLabel = "COLLECTIVE", description = "What to tune. Default: all that have several algorithms.")
    private List<String> collectives = List.of();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The file to write, on rank 0's host. Default: jccl.tuning.")
    private Path file = Path.of("jccl.tuning");

    @Mixin
    private SizeRange range = new SizeRange("8", "64M");

    @Option(
            names = {"-R", "--local_register"},
            paramLabel = "0|1",
            converter = Converters.UpToOne.class,
            description = "1: tune for buffers from Communicator.allocate.")
    private int register;

    @Override
    boolean comparesAlgorithms() {
        return true;
    }

    @Override
    Benchmark benchmark() {
        Map<Workload, List<String>> contenders = new LinkedHashMap<>();
        for (String name : collectives.isEmpty() ? TUNABLE : collectives) {
            Workload workload = Converters.scheduled(name);
            List<String> serving = job.algorithms.namesOr(Algorithms.NAMES).stream()
                    .filter(each -> supports(each, workload.collective().orElseThrow()))
                    .toList();
            if (serving.size() > 1 && TUNABLE.contains(workload.label())) {
                contenders.put(workload, serving);
            } else if (!collectives.isEmpty()) {
                throw new IllegalArgumentException(workload.label() + " has no choice of algorithms to tune.");
            }
        }
        if (contenders.isEmpty()) {
            throw new IllegalArgumentException("No collective has two of these algorithms to choose from.");
        }
        OutputOptions.requireWritable(file);
        if (Files.isRegularFile(file) && !TuningFile.isOne(file.toString())) {
            throw new IllegalArgumentException(file + " is there already, and is no tuning file. Name another.");
        }
        BufferSpec memory = new BufferSpec(register == 0 ? BufferSpec.Kind.OWN : BufferSpec.Kind.ALLOCATED, 0);
        job.ignoresTuning = true;
        Sizes sizes = range.sizes(spec.commandLine(), null, 2);
        return new Tuner(contenders, sizes, memory, job.jitWarmup(), System.out, this::write);
    }

    private boolean supports(String name, Collective collective) {
        if (Algorithms.NAMES.contains(name)) {
            return AlgorithmFilter.builtIn(collective).contains(name);
        }
        Algorithm users = job.algorithms.usersAlgorithms().get(name);
        if (users == null) {
            throw new IllegalArgumentException(
                    "\"" + name + "\" is no algorithm to tune with. Name some, as in ring,tree.");
        }
        return users.supports(collective);
    }

    /** Writes a temporary file and renames it, so that a failure leaves the old file intact. */
    private void write(Tuning tuning) {
        try {
            Path draft = file.resolveSibling(
                    file.getFileName() + "." + ProcessHandle.current().pid());
            Files.move(Files.writeString(draft, TuningFile.text(tuning)), file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e + "\n" + TuningFile.text(tuning), e);
        }
        System.out.println("# To use it, on every host: export JCCL_TUNING_FILE=" + file.toAbsolutePath());
    }
}
