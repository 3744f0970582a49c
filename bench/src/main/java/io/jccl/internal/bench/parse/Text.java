package io.jccl.internal.bench.parse;

import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Helpers for text that comes from files and is shown to users. */
public final class Text {
    private static final int MAX_LABEL_CHARS = 200;

    /** These characters could control a terminal, reverse the text around them, or make an SVG file ill-formed. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\x{FFFE}\\x{FFFF}]");

    private Text() {}

    static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll(" ");
    }

    /** Returns text from a file as one short, printable line. */
    static String label(String text) {
        return printable(text.length() > MAX_LABEL_CHARS ? text.substring(0, MAX_LABEL_CHARS) + "…" : text)
                .strip();
    }

    /** Joins the parts that are not empty. */
    public static String join(String separator, String... parts) {
        return Arrays.stream(parts).filter(part -> !part.isEmpty()).collect(Collectors.joining(separator));
    }

    /** Returns "1 rank" or "8 ranks", and nothing for a number that is not known. */
    public static String counted(int number, String noun) {
        return number == Run.UNKNOWN ? "" : number + " " + noun + (number == 1 ? "" : "s");
    }
}
