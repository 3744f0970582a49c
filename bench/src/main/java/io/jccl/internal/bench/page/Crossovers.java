package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.Run;
import io.jccl.internal.bench.report.AlgorithmComparison;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Shows which series is fastest at which sizes, among series that did the same work. */
final class Crossovers {
    private Crossovers() {}

    record Range(String leader, int colour, long fromBytes, long toBytes) {}

    /** One bar of the chart, as page.js reads it. */
    record Bar(String name, boolean simulated, String verdict, List<Range> ranges) {}

    static List<Bar> of(List<Series> ofOneCollective) {
        List<List<Series>> byRun =
                Groups.by(ofOneCollective, series -> List.of(series.run().name(), series.operands()));
        // nccl-tests runs one algorithm at a time, so the series to compare are in different files.
        List<Series> singles = byRun.stream()
                .filter(group -> group.size() == 1 && group.getFirst().ranks() != Run.UNKNOWN)
                .map(List::getFirst)
                .toList();
        List<List<Series>> acrossRuns =
                Groups.by(singles, series -> List.of(series.ranks(), series.operands(), series.simulated()));
        List<String> palette = byRun.stream()
                .flatMap(group -> group.stream().map(series -> colourKey(series, group.size() > 1)))
                .distinct()
                .toList();
        return Stream.concat(byRun.stream(), acrossRuns.stream())
                .filter(compared -> compared.size() > 1)
                .map(compared -> bar(compared, palette))
                .filter(bar -> !bar.ranges().isEmpty())
                .toList();
    }

    private static Bar bar(List<Series> compared, List<String> palette) {
        Naming naming = new Naming(compared);
        List<String> names = compared.stream().map(naming::plainName).toList();
        TreeSet<Long> sharedSizes =
                new TreeSet<>(compared.getFirst().points().tailMap(0L, false).keySet());
        compared.forEach(series -> sharedSizes.retainAll(series.points().keySet()));
        AlgorithmComparison comparison = new AlgorithmComparison();
        for (Series series : compared) {
            String name = naming.plainName(series);
            sharedSizes.forEach(bytes ->
                    comparison.add(name, bytes, series.at(bytes).orElseThrow().micros()));
        }
        boolean withinRun = !Groups.differ(compared, series -> series.run().name());
        List<AlgorithmComparison.Lead> leads = comparison.leads();
        List<Range> ranges = new ArrayList<>();
        for (int index = 0; index < leads.size(); index++) {
            AlgorithmComparison.Lead lead = leads.get(index);
            int colour = palette.indexOf(colourKey(compared.get(names.indexOf(lead.contender())), withinRun));
            long end = index + 1 < leads.size() ? leads.get(index + 1).fromBytes() : sharedSizes.last();
            ranges.add(new Range(lead.contender(), colour, lead.fromBytes(), end));
        }
        boolean simulated = compared.getFirst().simulated();
        return new Bar(Naming.marked(naming.shared(), simulated), simulated, comparison.verdict(), ranges);
    }

    /** A contender has the same colour in every bar. */
    private static String colourKey(Series series, boolean withinRun) {
        return withinRun ? series.contender() : series.run().name();
    }
}
