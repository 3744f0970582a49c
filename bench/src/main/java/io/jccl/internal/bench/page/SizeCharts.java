package io.jccl.internal.bench.page;

import io.jccl.internal.bench.page.Chart.Axis;
import io.jccl.internal.bench.page.Chart.Dot;
import io.jccl.internal.bench.page.Chart.Line;
import io.jccl.internal.bench.page.Chart.Metric;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Latency and bus bandwidth against size. */
final class SizeCharts {
    private static final int MAX_READABLE_LINES = 10;

    private SizeCharts() {}

    static List<Chart> of(List<Series> ofOneCollective) {
        return splitByOperands(ofOneCollective)
                .flatMap(SizeCharts::splitByRanks)
                .flatMap(group -> Stream.of(Metric.values()).map(metric -> chart(group, metric)))
                .filter(Chart::hasLines)
                .toList();
    }

    private static Chart chart(List<Series> together, Metric metric) {
        Naming naming = new Naming(together);
        List<Integer> colours =
                Series.colours(together, series -> List.of(series.contender(), series.ranks(), series.operands()));
        List<Line> lines = new ArrayList<>();
        for (Series series : together) {
            List<Dot> dots = series.points().values().stream()
                    .map(point -> new Dot(point.bytes(), metric.of(point)))
                    .toList();
            lines.add(new Line(naming.name(series), colours.get(lines.size()), series.simulated(), dots));
        }
        String title = together.getFirst().run().collective() + ": " + metric.label;
        return new Chart(title, naming.shared(), Axis.SIZE, metric.axis, lines);
    }

    private static Stream<List<Series>> splitByOperands(List<Series> group) {
        return group.size() > MAX_READABLE_LINES ? Groups.by(group, Series::operands).stream() : Stream.of(group);
    }

    /** Contenders get a chart for each number of ranks. Without contenders, one chart compares those numbers. */
    private static Stream<List<Series>> splitByRanks(List<Series> group) {
        return Groups.differ(group, Series::contender) ? Groups.by(group, Series::ranks).stream() : Stream.of(group);
    }
}
