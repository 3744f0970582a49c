package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.Run;
import io.jccl.internal.bench.report.AlgorithmComparison;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Who is fastest at which sizes, among series that did the same work. */
final class Crossovers {
    private Crossovers() {}

    record Stretch(String leader, int colour, long fromBytes, long toBytes) {}

    /** One race, as page.js reads it. */
    record Course(String name, boolean simulated, String verdict, List<Stretch> stretches) {}

    static List<Course> of(List<Series> ofOneCollective) {
        List<List<Series>> byRun =
                Groups.by(ofOneCollective, series -> List.of(series.run().name(), series.operands()));
        // nccl-tests runs one algorithm at a time, so its rivals are in different files.
        List<Series> loners = byRun.stream()
                .filter(group -> group.size() == 1 && group.getFirst().ranks() != Run.UNKNOWN)
                .map(List::getFirst)
                .toList();
        List<List<Series>> acrossRuns =
                Groups.by(loners, series -> List.of(series.ranks(), series.operands(), series.simulated()));
        List<String> palette = byRun.stream()
                .flatMap(group -> group.stream().map(series -> colourKey(series, group.size() > 1)))
                .distinct()
                .toList();
        return Stream.concat(byRun.stream(), acrossRuns.stream())
                .filter(rivals -> rivals.size() > 1)
                .map(rivals -> course(rivals, palette))
                .filter(course -> !course.stretches().isEmpty())
                .toList();
    }

    private static Course course(List<Series> rivals, List<String> palette) {
        Naming naming = new Naming(rivals);
        List<String> names = rivals.stream().map(naming::plainName).toList();
        TreeSet<Long> sharedSizes =
                new TreeSet<>(rivals.getFirst().points().tailMap(0L, false).keySet());
        rivals.forEach(series -> sharedSizes.retainAll(series.points().keySet()));
        AlgorithmComparison race = new AlgorithmComparison();
        for (Series series : rivals) {
            String name = naming.plainName(series);
            sharedSizes.forEach(bytes ->
                    race.add(name, bytes, series.at(bytes).orElseThrow().micros()));
        }
        boolean withinRun = !Groups.differ(rivals, series -> series.run().name());
        List<AlgorithmComparison.Lead> leads = race.leads();
        List<Stretch> stretches = new ArrayList<>();
        for (int index = 0; index < leads.size(); index++) {
            AlgorithmComparison.Lead lead = leads.get(index);
            int colour = palette.indexOf(colourKey(rivals.get(names.indexOf(lead.contender())), withinRun));
            long end = index + 1 < leads.size() ? leads.get(index + 1).fromBytes() : sharedSizes.last();
            stretches.add(new Stretch(lead.contender(), colour, lead.fromBytes(), end));
        }
        boolean simulated = rivals.getFirst().simulated();
        return new Course(Naming.marked(naming.shared(), simulated), simulated, race.verdict(), stretches);
    }

    /** A contender keeps its colour from one race to the next. */
    private static String colourKey(Series series, boolean withinRun) {
        return withinRun ? series.contender() : series.run().name();
    }
}
