package io.jccl.internal.model;

import io.jccl.schedule.Collective;
import java.util.Comparator;
import java.util.List;

/**
 * The algorithms that {@code auto} picks on one layout, as measured there. {@link TuningFile} stores them.
 *
 * @param layout the text of a {@link Layout}
 * @param windowsFromBytes from this size on, ranks try zero-copy access whatever a rule says, since trying costs little
 */
public record Tuning(String layout, long windowsFromBytes, List<Rule> rules) {
    public static final Tuning NONE = new Tuning("", 0, List.of());

    /** Names the algorithm for sizes from {@code fromBytes} up to those of the collective's next rule. */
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
