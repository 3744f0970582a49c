package io.jccl.internal.bench.report;

import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The result of one timed loop, over all ranks.
 *
 * @param micros the time of one call
 * @param wrong the wrong elements, if they were counted
 * @param iterationMicros the time of one call in each iteration, on the rank that was slowest in it
 */
public record Measurement(
        double micros, OptionalLong wrong, @Nullable Samples iterationMicros, String algorithm) {

    /** Returns the round with the median time or, so that no error is hidden, a round with wrong elements. */
    public static Measurement medianOf(List<Measurement> rounds) {
        List<Measurement> sorted = rounds.stream()
                .sorted(Comparator.comparingDouble(Measurement::micros))
                .toList();
        return sorted.stream()
                .filter(round -> round.wrong.orElse(0) > 0)
                .findFirst()
                .orElse(sorted.get((sorted.size() - 1) / 2));
    }

    /** Returns the rate in GB/s, if each call handles this many bytes. */
    public double gigabytesPerSecond(long bytes) {
        return bytes == 0 ? 0 : bytes / micros / 1e3;
    }
}
