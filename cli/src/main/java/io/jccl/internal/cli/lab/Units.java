package io.jccl.internal.cli.lab;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes times, rates and ratios. Its {@link IllegalArgumentException}s say what it expected. */
public final class Units {
    private static final String NUMBER = "([0-9]{1,12}(?:\\.[0-9]{0,12})?|\\.[0-9]{1,12}) ?";
    private static final Pattern TIME = Pattern.compile(NUMBER + "([nuµμm]?)s");
    private static final Pattern RATE = Pattern.compile(NUMBER + "([kKmMgGtT]?)((?i:bit)|b|B)(?:/s|ps)?");
    private static final Pattern RATIO = Pattern.compile(NUMBER + "(?:: ?" + NUMBER + ")?");

    private Units() {}

    /** Returns microseconds. */
    public static double time(String text) {
        Matcher time = TIME.matcher(text.strip().equals("0") ? "0s" : text.strip());
        if (!time.matches()) {
            throw new IllegalArgumentException("\"" + text + "\" is no time. Write one as in 600ns, 5us or 2ms.");
        }
        return Double.parseDouble(time.group(1))
                * switch (time.group(2)) {
                    case "n" -> 1e-3;
                    case "m" -> 1e3;
                    case "" -> 1e6;
                    default -> 1;
                };
    }

    /** Returns GB/s. */
    public static double rate(String text) {
        Matcher rate = RATE.matcher(text.strip());
        if (!rate.matches() || Double.parseDouble(rate.group(1)) == 0) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" is no rate above 0. Write one as in 100Gbit or 12.5GB/s.");
        }
        int thousands =
                rate.group(2).isEmpty() ? 0 : 1 + "kmgt".indexOf(rate.group(2).toLowerCase(Locale.ROOT));
        return Double.parseDouble(rate.group(1))
                * Math.pow(1000, thousands - 3)
                / (rate.group(3).equals("B") ? 1 : 8);
    }

    /** Returns the quotient, which is 1 or more. */
    public static double ratio(String text) {
        Matcher ratio = RATIO.matcher(text.strip());
        if (ratio.matches()) {
            double divisor = ratio.group(2) == null ? 1 : Double.parseDouble(ratio.group(2));
            double quotient = Double.parseDouble(ratio.group(1)) / divisor;
            if (divisor > 0 && quotient >= 1) {
                return quotient;
            }
        }
        throw new IllegalArgumentException("\"" + text + "\" is no ratio of 1 or more. Write one as in 4 or 3:2.");
    }

    /** Returns a number with up to four digits. */
    public static String number(double value) {
        return new BigDecimal(value, new MathContext(4)).stripTrailingZeros().toPlainString();
    }

    public static String gigabits(double gigabytesPerSecond) {
        return number(8 * gigabytesPerSecond) + " Gbit/s";
    }
}
