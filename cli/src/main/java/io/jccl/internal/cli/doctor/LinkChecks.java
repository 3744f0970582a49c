package io.jccl.internal.cli.doctor;

import io.jccl.internal.util.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds slow links by comparing the measurements between all pairs of hosts. */
record LinkChecks(List<String> hosts, List<LinkMeasurement> measurements) {
    private static final String CHECK = "link";
    private static final double SLOW_SHARE = 0.5;
    /** Enough for a line for each pair of 8 hosts. */
    private static final int MOST_LINES = 28;

    List<Finding> run() {
        if (hosts.size() < 2) {
            return List.of(Finding.skip(CHECK, "all ranks are on one host"));
        }
        double usual = usualRate();
        List<LinkMeasurement> slow = measurements.stream()
                .filter(path -> path.megabitsPerSecond() < SLOW_SHARE * usual)
                .sorted(Comparator.comparingDouble(LinkMeasurement::megabitsPerSecond))
                .toList();
        List<Finding> findings = new ArrayList<>(healthyPairs(slow));
        List<LinkMeasurement> unexplained = new ArrayList<>(slow);
        // With only two hosts either may be at fault, so neither is blamed.
        for (int host = 0; hosts.size() > 2 && host < hosts.size(); host++) {
            List<LinkMeasurement> blamed = slowWithAll(host, slow);
            if (!blamed.isEmpty()) {
                findings.add(slowHost(host, blamed, usual));
                unexplained.removeAll(blamed);
            }
        }
        unexplained.stream().limit(MOST_LINES).forEach(path -> findings.add(slowPath(path, usual)));
        if (unexplained.size() > MOST_LINES) {
            findings.add(Finding.fail(
                    CHECK, (unexplained.size() - MOST_LINES) + " more paths are slow", "look at what they share"));
        }
        if (hosts.size() == 2 && slow.isEmpty()) {
            findings.add(
                    Finding.skip(CHECK, "one pair has no other to be compared with. Compare it with its nominal rate"));
        }
        return findings;
    }

    /** Returns the 90th percentile. One slow host can drag down the median, and the best may be an outlier. */
    private double usualRate() {
        return measurements.stream()
                .map(LinkMeasurement::megabitsPerSecond)
                .sorted(Comparator.reverseOrder())
                .toList()
                .get(measurements.size() / 10);
    }

    /** Returns the paths from a host if all of them are slow, and likewise the paths to it. */
    private List<LinkMeasurement> slowWithAll(int host, List<LinkMeasurement> slow) {
        return Stream.<Predicate<LinkMeasurement>>of(path -> path.from() == host, path -> path.to() == host)
                .map(direction -> slow.stream().filter(direction).toList())
                .filter(paths -> paths.size() == hosts.size() - 1)
                .flatMap(List::stream)
                .toList();
    }

    private Finding slowHost(int host, List<LinkMeasurement> blamed, double usual) {
        String does = blamed.stream()
                .map(path -> path.from() == host ? "sends" : "receives")
                .distinct()
                .collect(Collectors.joining(" and "));
        LinkMeasurement best = blamed.stream()
                .max(Comparator.comparingDouble(LinkMeasurement::megabitsPerSecond))
                .orElseThrow();
        return Finding.fail(
                CHECK,
                "%s is slow with every other host: it %s at most %s"
                        .formatted(hosts.get(host), does, compare(best, usual)),
                "check its cable, its switch port, its speed (ethtool, ibstat) and any limit on it (tc qdisc)");
    }

    private Finding slowPath(LinkMeasurement path, double usual) {
        return Finding.fail(
                CHECK,
                "%s to %s is slow: %s".formatted(hosts.get(path.from()), hosts.get(path.to()), compare(path, usual)),
                "check the route, the switches and the MTU between the two");
    }

    private List<Finding> healthyPairs(List<LinkMeasurement> slow) {
        List<LinkMeasurement> healthy = new ArrayList<>(measurements);
        healthy.removeAll(slow);
        if (measurements.size() > 2 * MOST_LINES) {
            var rates = healthy.stream()
                    .mapToDouble(LinkMeasurement::megabitsPerSecond)
                    .summaryStatistics();
            String range = Units.measuredRate(rates.getMin()) + " to " + Units.measuredRate(rates.getMax());
            String share = healthy.size() + " of " + measurements.size();
            return List.of(Finding.ok(CHECK, share + " paths carry from " + range));
        }
        return healthy.stream()
                .filter(there -> there.from() < there.to())
                .sorted(Comparator.comparingInt(LinkMeasurement::from).thenComparingInt(LinkMeasurement::to))
                .flatMap(there -> healthy.stream()
                        .filter(back -> back.from() == there.to() && back.to() == there.from())
                        .map(back -> healthyPair(there, back)))
                .toList();
    }

    private Finding healthyPair(LinkMeasurement there, LinkMeasurement back) {
        return Finding.ok(
                CHECK,
                "%s to %s: %s, back %s, round trip %d us, over %s"
                        .formatted(
                                hosts.get(there.from()),
                                hosts.get(there.to()),
                                Units.measuredRate(there.megabitsPerSecond()),
                                Units.measuredRate(back.megabitsPerSecond()),
                                Math.min(there.roundTripNanos(), back.roundTripNanos()) / 1000,
                                there.transport()));
    }

    private static String compare(LinkMeasurement path, double usual) {
        return "%s over %s, where others reach %s"
                .formatted(Units.measuredRate(path.megabitsPerSecond()), path.transport(), Units.measuredRate(usual));
    }
}
