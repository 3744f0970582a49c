package io.jccl.internal.cli.hosts;

/** Quotes bad input for a message, shortened and without control characters. */
final class Quotes {
    private static final int LONGEST = 60;

    private Quotes() {}

    static String around(String input) {
        String shown = input.length() > LONGEST ? input.substring(0, LONGEST) + "..." : input;
        return '"' + shown.replaceAll("\\p{Cntrl}", "?") + '"';
    }
}
