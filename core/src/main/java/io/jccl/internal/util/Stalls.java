package io.jccl.internal.util;

import java.time.Duration;

/** What all long waits have in common: after a while they say once what they wait for. */
public final class Stalls {
    /** Only tests set this property. It is at most 5, because the kernel times its probes in whole seconds. */
    private static final int DIVISOR = Integer.getInteger("jccl.internal.waitDivisor", 1);

    public static final Duration TIME_TO_WARN = scaled(Duration.ofSeconds(60));

    private Stalls() {}

    /** Returns a fixed wait as it is or, in a test that would otherwise sleep for minutes, a fraction of it. */
    public static Duration scaled(Duration wait) {
        return wait.dividedBy(DIVISOR);
    }

    /** Takes who waits, as in "Rank 3", and the rest of the sentence, as in "for ranks 4-7 to join". */
    public static void warn(String who, String forWhat, Duration timeout) {
        Log.warn(warning(who, forWhat, timeout));
    }

    /** Returns the text that {@link #warn} logs. */
    public static String warning(String who, String forWhat, Duration timeout) {
        return "%s has waited %s %s. It gives up after %s (JCCL_TIMEOUT)."
                .formatted(who, Units.duration(TIME_TO_WARN), forWhat, Units.duration(timeout));
    }
}
