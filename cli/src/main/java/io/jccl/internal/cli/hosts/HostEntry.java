package io.jccl.internal.cli.hosts;

import io.jccl.internal.config.NodeList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * One host's entry in a file or list. A malformed entry throws {@link IllegalArgumentException}.
 *
 * @param count its slots: the ranks that it takes on each pass over the hosts
 * @param most its {@code max_slots}: the ranks that it takes in all
 */
public record HostEntry(Host host, int count, int most) {
    public static final int MOST_ON_A_HOST = 1024;

    private static final int LAST_PORT = 65_535;
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    /** Parses the value of {@code --hosts}, as in {@code login,gpu[01-04]:8}. */
    public static List<HostEntry> parseList(String list) {
        try {
            return parse(list, Map.of());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--hosts is " + Quotes.around(list) + ". " + e.getMessage(), e);
        }
    }

    /** Parses a list of {@code [user@]host[:count]}, with the attributes that follow it in a file. */
    static List<HostEntry> parse(String list, Map<String, String> attributes) {
        List<HostEntry> entries = NodeList.expand(list).stream()
                .map(entry -> parseOne(entry, attributes))
                .toList();
        if (entries.isEmpty()) {
            throw new IllegalArgumentException("It names no host.");
        }
        return entries;
    }

    private static HostEntry parseOne(String entry, Map<String, String> attributes) {
        int at = entry.lastIndexOf('@');
        String user = at < 0 ? attributes.getOrDefault("user", "") : entry.substring(0, at);
        String name = entry.substring(at + 1);
        Optional<Integer> count = number(attributes, "slots", MOST_ON_A_HOST);
        int colon = name.lastIndexOf(':');
        if (colon > name.lastIndexOf(']') && !Host.isIpv6(name)) {
            int afterColon = number("The count after the colon", name.substring(colon + 1), MOST_ON_A_HOST);
            if (count.orElse(afterColon) != afterColon) {
                throw new IllegalArgumentException("The count after the colon and slots= differ. Keep one.");
            }
            count = Optional.of(afterColon);
            name = name.substring(0, colon);
        }
        boolean isBracketed = name.startsWith("[") && name.endsWith("]");
        Host host = new Host(
                isBracketed ? name.substring(1, name.length() - 1) : name,
                user,
                number(attributes, "port", LAST_PORT).orElse(0));
        Optional<Integer> most = number(attributes, "max_slots", Integer.MAX_VALUE);
        int slots = count.or(() -> most).orElse(1);
        if (slots > most.orElse(slots)) {
            throw new IllegalArgumentException("There are more slots than max_slots allows.");
        }
        return new HostEntry(host, Math.min(slots, MOST_ON_A_HOST), most.orElse(Integer.MAX_VALUE));
    }

    private static Optional<Integer> number(Map<String, String> attributes, String key, int limit) {
        return Optional.ofNullable(attributes.get(key)).map(text -> number(key, text, limit));
    }

    private static int number(String what, String text, int limit) {
        if (!NUMBER.matcher(text).matches() || Long.parseLong(text) > limit) {
            throw new IllegalArgumentException(
                    "%s is %s. Write a whole number of at most %d.".formatted(what, Quotes.around(text), limit));
        }
        return Integer.parseInt(text);
    }
}
