package io.jccl.internal.config;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's ways to shorten lists. What is wrong with one is thrown as an {@link IllegalArgumentException}. */
public final class NodeList {
    public static final int MOST_NODES = 65_536;

    /** What DNS allows a name, with room for a login name and a count. */
    private static final int LONGEST_NAME = 320;

    private static final Pattern RANGE = Pattern.compile("([0-9]{1,18})(?:-([0-9]{1,18}))?");
    private static final Pattern RUN = Pattern.compile("([0-9]{1,9})(?:\\(x([0-9]{1,9})\\))?");

    private NodeList() {}

    /** Expands {@code gpu[08-10,15],rack[1-2]-n[1-4]}. Brackets around an IPv6 address stay as they are. */
    public static List<String> expand(String list) {
        List<String> nodes = new ArrayList<>();
        for (String pattern : split(list)) {
            nodes.addAll(expandOne(pattern));
            checkCount(nodes.size());
        }
        return nodes;
    }

    /** Expands the tasks on each node, as in {@code 3(x2),1}. */
    public static List<Integer> expandCounts(String list) {
        List<Integer> counts = new ArrayList<>();
        for (String text : list.split(",", -1)) {
            Matcher run = RUN.matcher(text.strip());
            if (!run.matches()) {
                throw new IllegalArgumentException("Write counts and repeats, as in 3(x2),1.");
            }
            int repeats = run.group(2) == null ? 1 : Integer.parseInt(run.group(2));
            checkCount((long) counts.size() + repeats);
            counts.addAll(Collections.nCopies(repeats, Integer.valueOf(run.group(1))));
        }
        return counts;
    }

    /** Splits at commas and white space outside brackets. */
    private static List<String> split(String list) {
        List<String> patterns = new ArrayList<>();
        boolean inBrackets = false;
        int start = 0;
        for (int i = 0; i < list.length(); i++) {
            char c = list.charAt(i);
            if (c == '[' || c == ']') {
                if (inBrackets == (c == '[')) {
                    throw unpairedBrackets();
                }
                inBrackets = !inBrackets;
            } else if (!inBrackets && (c == ',' || Character.isWhitespace(c))) {
                patterns.add(list.substring(start, i));
                start = i + 1;
            }
        }
        if (inBrackets) {
            throw unpairedBrackets();
        }
        patterns.add(list.substring(start));
        return patterns.stream().filter(pattern -> !pattern.isEmpty()).toList();
    }

    private static List<String> expandOne(String pattern) {
        List<String> names = List.of("");
        String[] parts = pattern.split("[\\[\\]]", -1);
        for (int i = 0; i < parts.length; i++) {
            boolean isBracketed = i % 2 == 1;
            List<String> endings = isBracketed ? expandBrackets(parts[i]) : List.of(parts[i]);
            checkCount((long) names.size() * endings.size());
            if (names.getFirst().length() + endings.getFirst().length() > LONGEST_NAME) {
                throw new IllegalArgumentException("A name is longer than " + LONGEST_NAME + " characters.");
            }
            names = names.stream()
                    .flatMap(name -> endings.stream().map(name::concat))
                    .toList();
        }
        return names;
    }

    private static List<String> expandBrackets(String ranges) {
        if (ranges.indexOf(':') != ranges.lastIndexOf(':')) {
            return List.of("[" + ranges + "]");
        }
        List<String> numbers = new ArrayList<>();
        for (String text : ranges.split(",", -1)) {
            Matcher range = RANGE.matcher(text.strip());
            if (!range.matches()) {
                throw new IllegalArgumentException("Brackets hold numbers and ranges, as in node[1-4,7].");
            }
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (last < first) {
                throw new IllegalArgumentException("The range " + range.group() + " runs backwards.");
            }
            checkCount(numbers.size() + last - first + 1);
            for (long number = first; number <= last; number++) {
                String digits = Long.toString(number);
                numbers.add("0".repeat(Math.max(0, range.group(1).length() - digits.length())) + digits);
            }
        }
        return numbers;
    }

    private static void checkCount(long nodes) {
        if (nodes > MOST_NODES) {
            throw new IllegalArgumentException("That is more than the limit of " + MOST_NODES + " hosts.");
        }
    }

    private static IllegalArgumentException unpairedBrackets() {
        return new IllegalArgumentException("Its brackets do not pair up.");
    }
}
