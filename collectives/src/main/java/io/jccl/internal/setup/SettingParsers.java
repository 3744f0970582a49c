package io.jccl.internal.setup;

import io.jccl.internal.util.Units;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Parsers of settings' values. Each throws {@link IllegalArgumentException} to say what it expected. */
final class SettingParsers {
    private static final int MIN_SLOT_BYTES = 4096;
    private static final int MAX_SLOT_BYTES = 16 << 20;

    private SettingParsers() {}

    static Duration duration(String text) {
        String expected = "Write a number and a unit, as in 500ms, 30s, 10m or 2h.";
        Duration duration = parse(text, Units::parseDuration, expected);
        if (duration.isZero()) {
            throw new IllegalArgumentException("Every wait has a deadline, of 1ms or more.");
        }
        return duration;
    }

    static boolean flag(String text) {
        return switch (lowerCase(text)) {
            case "1", "true", "yes", "on" -> true;
            case "0", "false", "no", "off" -> false;
            default -> throw new IllegalArgumentException("Write 1 or 0.");
        };
    }

    static int oneOrTwo(String text) {
        return switch (text) {
            case "1" -> 1;
            case "2" -> 2;
            default -> throw new IllegalArgumentException("Write 1 or 2.");
        };
    }

    static int slotBytes(String text) {
        String expected = "Write a power of two from 4K to 16M.";
        long bytes = parse(text, Units::parseBytes, expected);
        if (Long.bitCount(bytes) != 1 || bytes < MIN_SLOT_BYTES || bytes > MAX_SLOT_BYTES) {
            throw new IllegalArgumentException(expected);
        }
        return (int) bytes;
    }

    /** Takes a host's name or address, an IPv6 one with or without brackets. */
    static InetAddress address(String text) {
        try {
            InetAddress address = InetAddress.getByName(text);
            if (!text.isEmpty() && !address.isAnyLocalAddress() && !address.isMulticastAddress()) {
                return address;
            }
        } catch (UnknownHostException unknown) {
            // Reported below.
        }
        throw new IllegalArgumentException("Write the address of one host, or a name that resolves, with no port.");
    }

    /** Returns whether a level of NCCL_DEBUG asks for more than warnings. */
    static boolean verbose(String text) {
        return switch (lowerCase(text)) {
            case "version", "info", "trace" -> true;
            case "warn" -> false;
            default -> throw new IllegalArgumentException("Write WARN or INFO.");
        };
    }

    /** Returns the names in order, or none for "auto". */
    static List<String> transports(String text, List<String> known) {
        List<String> names = Arrays.stream(lowerCase(text).split(",", -1))
                .map(String::strip)
                .distinct()
                .sorted()
                .toList();
        if (names.equals(List.of("auto"))) {
            return List.of();
        }

        if (!known.containsAll(names)) {
            throw new IllegalArgumentException(
                    "Write auto, or a list of the transports on the class path: " + String.join(", ", known) + ".");
        }
        return names;
    }

    private static <T> T parse(String text, Function<String, T> parser, String expected) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    private static String lowerCase(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
