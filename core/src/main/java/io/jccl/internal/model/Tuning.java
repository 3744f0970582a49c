package io.jccl.internal.model;

import io.jccl.schedule.Collective;
import java.util.Comparator;
import java.util.List;

/**
 * What {@code auto} picks on one layout, as measured there. {@link TuningFile} stores it.
 *
 * @param layout a {@link Layout} in words
 * @param windowsFromBytes from this size on, ranks look for windows whatever a rule says, since looking costs little
 */
public record Tuning(String layout, long windowsFromBytes, List<Rule> rules) {
    public static final Tuning NONE = new Tuning("", 0, List.of());

    /** An algorithm, by name, that serves from a size up to that of the collective's next rule. */
    public record Rule(Collective collective, long fromBytes, String algorithm) {}

    public Tuning {
        rules = rules.stream()
                .sorted(Comparator.comparing(Rule::collective).thenComparingLong(Rule::fromBytes))
                .toList();
    }

    public boolean fits(Layout job) {
        return layout.equals(job.toString());
    }
}
