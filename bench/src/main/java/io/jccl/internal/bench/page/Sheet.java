package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.Result;
import io.jccl.internal.bench.parse.Text;
import io.jccl.internal.bench.parse.Timing;
import io.jccl.internal.bench.report.Figures;
import io.jccl.internal.util.Units;
import java.util.ArrayList;
import java.util.List;

/** A table, as page.js reads it. */
record Sheet(String title, String remark, List<String> headings, List<List<String>> rows) {
    private static final List<String> TIMING_HEADINGS = List.of("Time (µs)", "Alg. (GB/s)", "Bus (GB/s)", "Wrong");

    static Sheet of(Series series) {
        List<String> headings = new ArrayList<>(List.of("Size", "Bytes", "Count"));
        TIMING_HEADINGS.forEach(heading -> headings.add("Out of place\n" + heading));
        TIMING_HEADINGS.forEach(heading -> headings.add("In place\n" + heading));
        List<List<String>> rows = series.results().stream().map(Sheet::row).toList();
        return new Sheet(Naming.inFull(series), Text.counted(rows.size(), "row"), headings, rows);
    }

    static String cell(double figure) {
        return Double.isFinite(figure) ? Figures.format("%.2f", figure) : "N/A";
    }

    private static List<String> row(Result result) {
        List<String> row =
                new ArrayList<>(List.of(Units.size(result.bytes()), "" + result.bytes(), "" + result.count()));
        for (Timing timing : List.of(result.outOfPlace(), result.inPlace())) {
            row.addAll(List.of(cell(timing.micros()), cell(timing.algorithmBandwidth()), cell(timing.busBandwidth())));
            row.add(timing.isChecked() ? Csv.number(timing.wrong()) : "N/A");
        }
        return row;
    }
}
