package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.BadFileException;
import io.jccl.internal.bench.report.JsonReport;
import io.jccl.internal.bench.report.RankList;
import io.jccl.internal.bench.report.Row;
import io.jccl.internal.bench.report.Summary;
import io.jccl.internal.bench.report.SweepReport;
import io.jccl.internal.bench.spec.SweepSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The page of one command's sweeps, which is written anew as each ends. One thread owns it. */
public final class SweepPage {
    private final Path html;
    private final List<Path> results = new ArrayList<>();

    public SweepPage(Path html) {
        this.html = html;
    }

    /** Returns the report of one more sweep. It goes through a JSON file, so that the page is that of jccl report. */
    public SweepReport nextSweep() {
        return new SweepReport() {
            private @Nullable JsonReport json;

            @Override
            public void begin(SweepSpec plan, RankList roster) {
                json = new JsonReport(newResult("sweep " + (results.size() + 1)), List.of(), Map.of());
                json.begin(plan, roster);
            }

            @Override
            public void add(Row row) {
                Objects.requireNonNull(json).add(row);
            }

            @Override
            public void end(Summary summary) {
                Objects.requireNonNull(json).end(summary);
                write();
            }

            @Override
            public void fail(String reason) {}
        };
    }

    private Path newResult(String name) {
        try {
            Path folder = Files.createTempDirectory("jccl-");
            folder.toFile().deleteOnExit();
            results.add(folder.resolve(name));
            results.getLast().toFile().deleteOnExit();
            return results.getLast();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot make a temporary folder: " + e, e);
        }
    }

    private void write() {
        try {
            Page.write(results, html, null);
        } catch (BadFileException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
