package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.ResultFiles;
import io.jccl.internal.bench.parse.Run;
import io.jccl.internal.bench.report.JsonReport;
import io.jccl.internal.bench.report.SweepReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The page of one command's sweeps, which is written again each time a sweep ends. One thread owns it. */
public final class SweepPage {
    private final Path html;
    private final List<Run> runs = new ArrayList<>();

    public SweepPage(Path html) {
        this.html = html;
    }

    /** Returns the report of one more sweep. It goes through JSON, so that the page equals that of jccl report. */
    public SweepReport nextSweep() {
        return new JsonReport(this::add, List.of(), List.of()) {
            @Override
            public void fail(String reason) {
                // The page stays as the last whole sweep left it.
            }
        };
    }

    private void add(String json) {
        runs.addAll(ResultFiles.parse("sweep " + (runs.size() + 1), json));
        Page.refuseToReplaceResults(html, List.of());
        Page.save(html, Html.of(Contents.of(runs)));
    }
}
