package io.jccl.internal.topology;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PCI addresses, which each tool spells in its own way. */
final class PciAddress {
    private static final Pattern ANY_SPELLING =
            Pattern.compile("(?:(\\p{XDigit}{1,8}):)?(\\p{XDigit}{2}:\\p{XDigit}{2})(\\.[0-7])?");

    private PciAddress() {}

    /** Returns the address as sysfs spells it, such as {@code 0000:0f:00.0}, if the text is one. */
    static Optional<String> parse(String text) {
        Matcher parts = ANY_SPELLING.matcher(text.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return Optional.empty();
        }
        long domain = parts.group(1) == null ? 0 : Long.parseLong(parts.group(1), 16);
        return Optional.of(
                "%04x:%s%s".formatted(domain, parts.group(2), parts.group(3) == null ? ".0" : parts.group(3)));
    }

    /** Does the same, but returns any other text unchanged. */
    static String normalize(String text) {
        return parse(text).orElse(text);
    }
}
