package io.jccl.internal.cli.hosts;

import io.jccl.internal.config.NodeList;
import io.jccl.internal.util.SavedText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the host files of Open MPI, MPICH, DeepSpeed and Horovod. A line has hosts, and then attributes. */
public final class HostFile {
    private static final int MOST_MEBIBYTES = 16;
    private static final int LONGEST_LINE = 65_536;

    /** Matches a pasted shell prompt. A # also starts a comment, so it counts only after text that is not a host. */
    private static final Pattern PROMPT = Pattern.compile("(?<prompt>[^#=]*[$%>\\x{276F}]"
            + "|(?:\\([^)]*\\) )?(?:[\\w.@-]++:[~/][^#]*|\\[[\\w.-]++@[^]]*]|(?:ba)?sh-[0-9.]++)#)(?<command> [^=]*)?");

    /** Open MPI's other spellings. */
    private static final Map<String, String> SYNONYMS = Map.of(
            "count", "slots",
            "cpu", "slots",
            "slots_max", "max_slots",
            "max_count", "max_slots",
            "count_max", "max_slots",
            "max_cpu", "max_slots",
            "cpu_max", "max_slots",
            "username", "user",
            "user_name", "user");

    private HostFile() {}

    /** Returns the entries in order, or throws {@link IllegalArgumentException} with the file, line and cause. */
    public static List<HostEntry> read(Path file) {
        List<String> lines = SavedText.read(file.toString(), "a host file", MOST_MEBIBYTES)
                .lines()
                .toList();
        List<HostEntry> entries = new ArrayList<>();
        Set<String> promptsAbove = new HashSet<>();
        for (int i = 0; i < lines.size(); i++) {
            try {
                String line = clean(lines.get(i));
                Matcher prompt = PROMPT.matcher(line);
                if (prompt.matches() && entries.isEmpty()) {
                    promptsAbove.add(prompt.group("prompt"));
                } else if (prompt.matches() && prompt.group("command") == null) {
                    checkClosingPrompt(line, promptsAbove);
                } else {
                    entries.addAll(parse(line));
                }
                if (entries.size() > NodeList.MOST_NODES) {
                    throw new IllegalArgumentException(
                            "The file passes the limit of " + NodeList.MOST_NODES + " hosts.");
                }
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("%s, line %d: %s".formatted(file, i + 1, e.getMessage()), e);
            }
        }
        if (entries.isEmpty()) {
            throw new IllegalArgumentException(file + " names no host. Write one a line, as in \"node1 slots=8\".");
        }
        return entries;
    }

    private static String clean(String rawLine) {
        if (rawLine.length() > LONGEST_LINE) {
            throw new IllegalArgumentException("It is longer than the limit of " + LONGEST_LINE + " characters.");
        }
        String line = rawLine.replaceAll("\\h+", " ").strip();
        if (line.startsWith("<")) {
            throw new IllegalArgumentException("This is XML, not a host file.");
        }
        return line;
    }

    /** If a file lacks its final newline, a pasted prompt (or the % of zsh) shares a line with the last host. */
    private static void checkClosingPrompt(String line, Set<String> promptsAbove) {
        if (line.length() > 1 && !promptsAbove.contains(line)) {
            throw new IllegalArgumentException(
                    Quotes.around(line) + " ends like a shell prompt, but may start with a host. Remove the prompt.");
        }
    }

    private static List<HostEntry> parse(String line) {
        String content = line.replaceFirst("#.*", "").strip();
        if (content.isEmpty()) {
            return List.of();
        }
        List<String> words =
                List.of(content.replaceAll(" ?= ?", "=").replace(", ", ",").split(" ", -1));
        return HostEntry.parse(words.getFirst(), attributes(words.subList(1, words.size())));
    }

    /** Parses {@code key=value} words. Unknown keys, such as MPICH's {@code binding}, are allowed and never read. */
    private static Map<String, String> attributes(List<String> words) {
        Map<String, String> attributes = new HashMap<>();
        for (String word : words) {
            String[] parts = word.split("=", 2);
            String key = parts[0].toLowerCase(Locale.ROOT).replace('-', '_');
            // Ignoring the misspelling slot= would silently leave the host with one rank.
            if (parts.length < 2 || !key.matches("[a-z]\\w*") || key.equals("slot")) {
                throw new IllegalArgumentException("After the host comes " + Quotes.around(word)
                        + ". Write one host a line, as in \"node1\", \"node1:8\" or \"node1 slots=8\".");
            }
            if (attributes.put(SYNONYMS.getOrDefault(key, key), parts[1]) != null) {
                throw new IllegalArgumentException(key + " is given twice.");
            }
        }
        return attributes;
    }
}
