package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.Result;
import io.jccl.internal.bench.parse.Text;
import io.jccl.internal.bench.parse.Timing;
import io.jccl.internal.bench.report.Figures;
import io.jccl.internal.util.Units;
import java.util.List;
import java.util.stream.Stream;

/** A table, as page.js reads it. */
record Sheet(String title, String remark, List<String> headings, List<List<String>> rows) {
    private static final List<String> TIMING_HEADINGS = List.of("Time (µs)", "Alg. (GB/s)", "Bus (GB/s)", "Wrong");

    static Sheet of(Series series) {
        return new Sheet(
                Naming.inFull(series),
                Text.counted(series.results().size(), "row"),
                Stream.of(
                                Stream.of("Size", "Bytes", "Count"),
                                TIMING_HEADINGS.stream().map(heading -> "Out of place\n" + heading),
                                TIMING_HEADINGS.stream().map(heading -> "In place\n" + heading))
                        .flatMap(headings -> headings)
                        .toList(),
                series.results().stream().map(Sheet::row).toList());
    }

    static String cell(double figure) {
        return Double.isFinite(figure) ? Figures.format("%.2f", figure) : "N/A";
    }

    private static List<String> row(Result result) {
        return Stream.concat(
                        Stream.of(
                                Units.size(result.bytes()),
                                Long.toString(result.bytes()),
                                Long.toString(result.count())),
                        Stream.of(result.outOfPlace(), result.inPlace()).flatMap(Sheet::cells))
                .toList();
    }

    private static Stream<String> cells(Timing timing) {
        return Stream.of(
                cell(timing.micros()),
                cell(timing.algorithmBandwidth()),
                cell(timing.busBandwidth()),
                timing.isChecked() ? Csv.number(timing.wrong()) : "N/A");
    }
}
