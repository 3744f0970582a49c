package io.jccl.internal.util;

import java.time.Duration;

/** What all long waits have in common: after a while they say once what they wait for. */
public final class Stalls {
    public static final Duration TIME_TO_WARN = Duration.ofSeconds(60);

    private Stalls() {}

    /** Takes who waits, as in "Rank 3", and the rest of the sentence, as in "for ranks 4-7 to join". */
    public static void warn(String who, String forWhat, Duration timeout) {
        Log.warn("%s has waited %s %s. It gives up after %s (JCCL_TIMEOUT)."
                .formatted(who, Formats.duration(TIME_TO_WARN), forWhat, Formats.duration(timeout)));
    }
}
