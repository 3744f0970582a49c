package io.jccl.internal.util;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses and prints sizes, times, rates and ratios, in any locale. K, M and G are powers of 1024 in a size, as in
 * nccl-tests, and powers of 1000 in a rate. A parser throws {@link IllegalArgumentException} to say what it expected.
 */
public final class Units {
    private static final String NUMBER = "([0-9]{1,30}(?:\\.[0-9]{0,30})?|\\.[0-9]{1,30}) ?";
    private static final Pattern SIZE = Pattern.compile(NUMBER + "(?i:([kmgt])(?:i?b)?|b)?");
    private static final Pattern TIME = Pattern.compile(NUMBER + "(?i:([nuµμm]?s|m|h))");
    private static final Pattern RATE = Pattern.compile(NUMBER + "(?i:([kmgt]))?((?i:bit)|b|B)(?:/s|ps)?");
    private static final Pattern RATIO = Pattern.compile(NUMBER + "(?:: ?" + NUMBER + ")?");

    private static final long MAX_BYTES = 1L << 44;

    /** A century, which leaves room to add to a deadline in nanoseconds. */
    private static final long MAX_MILLIS = Duration.ofDays(36_500).toMillis();

    private Units() {}

    /** Parses a size such as {@code 512}, {@code 1.5K} or {@code 8MiB}, and drops any fraction of a byte. */
    public static long parseBytes(String text) {
        Matcher size = SIZE.matcher(text.strip());
        require(size.matches(), text, "is no size. Give a number of bytes, with K, M or G for powers of 1024.");
        BigDecimal bytes = quantity(size, 1L << (10 * exponent(size)));
        require(bytes.compareTo(BigDecimal.valueOf(MAX_BYTES)) <= 0, text, "is above the largest size, 16T.");
        return bytes.longValue();
    }

    /** Parses a time such as {@code 600ns}, {@code 5us} or {@code 2ms}, and returns microseconds. */
    public static double parseMicros(String text) {
        // A latency of "5m" is a slip for "5ms", and never means minutes.
        require(!text.strip().matches("(?i).*[mh]"), text, "is no time. Write one as in 600ns, 5us or 2ms.");
        return parseNanos(text).movePointLeft(3).doubleValue();
    }

    /** Parses a time such as {@code 30s} or {@code 10m}, and cuts it to whole milliseconds and at most a century. */
    public static Duration parseDuration(String text) {
        BigDecimal millis = parseNanos(text).movePointLeft(6);
        return Duration.ofMillis(millis.min(BigDecimal.valueOf(MAX_MILLIS)).longValue());
    }

    /** Parses a rate such as {@code 100Gbit} or {@code 12.5GB/s}, and returns GB/s. */
    public static double parseRate(String text) {
        Matcher rate = RATE.matcher(text.strip());
        boolean valid = rate.matches() && quantity(rate, 1).signum() > 0;
        require(valid, text, "is no rate above 0. Write one as in 100Gbit or 12.5GB/s.");
        double giga = quantity(rate, 1).movePointRight(3 * exponent(rate) - 9).doubleValue();
        return rate.group(3).equals("B") ? giga : giga / Byte.SIZE;
    }

    /** Parses a ratio such as {@code 4} or {@code 3:2}, and returns the quotient, which is 1 or more. */
    public static double parseRatio(String text) {
        Matcher ratio = RATIO.matcher(text.strip());
        double quotient = 0;
        if (ratio.matches()) {
            double divisor = ratio.group(2) == null ? 1 : Double.parseDouble(ratio.group(2));
            quotient = divisor == 0 ? 0 : Double.parseDouble(ratio.group(1)) / divisor;
        }
        require(quotient >= 1, text, "is no ratio of 1 or more. Write one as in 4 or 3:2.");
        return quotient;
    }

    /** Returns a size to two or three digits, such as "512 B" or "1.4 MiB". */
    public static String size(long bytes) {
        int power = bytes < 1024 ? 0 : Math.min(4, (63 - Long.numberOfLeadingZeros(bytes)) / 10);
        double value = bytes / Math.pow(1024, power);
        String digits = String.format(Locale.ROOT, value < 10 ? "%.1f" : "%.0f", value);
        return digits.replaceFirst("\\.0$", "") + " " + (power == 0 ? "B" : "KMGT".charAt(power - 1) + "iB");
    }

    /** Returns a duration as {@code JCCL_TIMEOUT} would give it. */
    public static String duration(Duration duration) {
        long millis = duration.toMillis();
        if (millis % 1000 != 0) {
            return millis + "ms";
        }
        return millis % 60_000 == 0 ? duration.toMinutes() + "m" : duration.toSeconds() + "s";
    }

    /** Returns a link's measured rate, such as "184 Mbit/s" or "97.3 Gbit/s". */
    public static String measuredRate(double megabitsPerSecond) {
        return megabitsPerSecond >= 1000
                ? String.format(Locale.ROOT, "%.1f Gbit/s", megabitsPerSecond / 1000)
                : String.format(Locale.ROOT, "%.0f Mbit/s", megabitsPerSecond);
    }

    /** Returns a rate that {@link #parseRate} gave, such as "100 Gbit/s". */
    public static String rate(double gigabytesPerSecond) {
        return number(Byte.SIZE * gigabytesPerSecond) + " Gbit/s";
    }

    /** Returns a number with up to four significant digits. */
    public static String number(double value) {
        return number(value, 4);
    }

    /** Returns a finite number with up to so many significant digits, and never with an exponent. */
    public static String number(double value, int digits) {
        return new BigDecimal(value, new MathContext(digits))
                .stripTrailingZeros()
                .toPlainString();
    }

    private static BigDecimal parseNanos(String text) {
        Matcher time = TIME.matcher(text.strip().equals("0") ? "0s" : text.strip());
        require(time.matches(), text, "is no time. Write one as in 600ns, 5us or 2ms.");
        long unitNanos = switch (time.group(2).toLowerCase(Locale.ROOT)) {
            case "ns" -> 1;
            case "ms" -> 1_000_000;
            case "s" -> 1_000_000_000;
            case "m" -> 60_000_000_000L;
            case "h" -> 3_600_000_000_000L;
            default -> 1000;
        };
        return quantity(time, unitNanos);
    }

    private static BigDecimal quantity(Matcher match, long unit) {
        return new BigDecimal(match.group(1)).multiply(BigDecimal.valueOf(unit));
    }

    /** Returns 0 for no prefix, 1 for K, 2 for M, and so on. */
    private static int exponent(Matcher match) {
        String prefix = match.group(2);
        return prefix == null ? 0 : 1 + "KMGT".indexOf(prefix.toUpperCase(Locale.ROOT));
    }

    private static void require(boolean holds, String text, String complaint) {
        if (!holds) {
            throw new IllegalArgumentException("\"" + text + "\" " + complaint);
        }
    }
}
