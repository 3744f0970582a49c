package io.jccl.internal.net;

import java.util.List;
import java.util.stream.Stream;

/**
 * NCCL's syntax for choosing interfaces and adapters: {@code [^][=]name,name,...}.
 *
 * @param excludes whether it starts with {@code ^}, and so lists what must not be used
 * @param exact whether it has {@code =}; otherwise each name is a prefix
 */
public record NameList(boolean excludes, boolean exact, List<String> entries) {
    /** Excludes nothing. */
    public static final NameList ANY = new NameList(true, false, List.of());

    /** Allows spaces round the entries and a comma after the last. The caller checks each entry, which may be empty. */
    public static NameList parse(String text) {
        boolean excludes = text.startsWith("^");
        String rest = text.substring(excludes ? 1 : 0);
        boolean exact = rest.startsWith("=");
        String entries = rest.substring(exact ? 1 : 0).strip().replaceFirst(",$", "");
        return new NameList(
                excludes,
                exact,
                Stream.of(entries.split(",", -1)).map(String::strip).toList());
    }

    /** Returns whether a name from this list matches a device's name. */
    public boolean matches(String listed, String device) {
        return exact ? device.equals(listed) : device.startsWith(listed);
    }
}
