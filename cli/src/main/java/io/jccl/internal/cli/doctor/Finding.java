package io.jccl.internal.cli.doctor;

/**
 * The outcome of one check, which is one line of the report.
 *
 * @param text what was found and, for a problem, the fix
 */
record Finding(Verdict verdict, String check, String text) {
    enum Verdict {
        OK,
        /** The check does not apply here. */
        SKIP,
        /** Jobs run, but may be slower than they need be. */
        WARN,
        FAIL
    }

    static Finding ok(String check, String found) {
        return new Finding(Verdict.OK, check, found);
    }

    static Finding skip(String check, String reason) {
        return new Finding(Verdict.SKIP, check, reason);
    }

    static Finding warn(String check, String found, String fix) {
        return new Finding(Verdict.WARN, check, withFix(found, fix));
    }

    static Finding fail(String check, String found, String fix) {
        return new Finding(Verdict.FAIL, check, withFix(found, fix));
    }

    Finding withText(String other) {
        return new Finding(verdict, check, other);
    }

    String line() {
        return "%-4s  %-14s  %s".formatted(verdict, check, text.replaceAll("\\s*\\R\\s*", " "));
    }

    private static String withFix(String found, String fix) {
        return found + (found.endsWith(".") ? "" : ".") + " Fix: " + fix + ".";
    }
}
