package io.jccl.internal.cli.option;

import io.jccl.internal.bench.page.SweepPage;
import io.jccl.internal.bench.report.JsonReport;
import io.jccl.internal.bench.report.SweepReport;
import io.jccl.internal.bench.report.Table;
import io.jccl.internal.config.Variables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name the files of a sweep, real or simulated. */
public final class OutputOptions {
    @Option(
            names = {"-J", "--output_file"},
            paramLabel = "FILE",
            description = "Also write the results as JSON.")
    private @Nullable Path jsonFile;

    @Option(names = "--trace", paramLabel = "FILE", description = "Write a timeline of the last size, for Perfetto.")
    public @Nullable Path traceFile;

    @Option(names = "--report", paramLabel = "FILE", description = "Also write the page of jccl report.")
    private @Nullable Path pageFile;

    private @Nullable SweepPage page;

    /** Throws {@link IllegalArgumentException} before the run if a file could not be written after it. */
    public void check() {
        files().forEach(OutputOptions::requireWritable);
    }

    public boolean writesAtEnd() {
        return files().findAny().isPresent();
    }

    public List<SweepReport> reports(List<String> arguments) {
        return reports(arguments, false);
    }

    public List<SweepReport> reports(List<String> arguments, boolean withTimestamps) {
        List<SweepReport> reports = new ArrayList<>(List.of(new Table(System.out, withTimestamps)));
        if (jsonFile != null) {
            reports.add(new JsonReport(
                    jsonFile, arguments, Variables.of(System.getenv()).assignments()));
        }
        if (pageFile != null) {
            page = page == null ? new SweepPage(pageFile) : page;
            reports.add(page.nextSweep());
        }
        return reports;
    }

    public static void requireWritable(Path file) {
        Path folder = file.toAbsolutePath().resolveSibling("");
        if (Files.isDirectory(file) || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw new IllegalArgumentException("Cannot write " + file + ". Name a file in a writable folder.");
        }
    }

    private Stream<Path> files() {
        return Stream.of(jsonFile, traceFile, pageFile).flatMap(Stream::ofNullable);
    }
}
