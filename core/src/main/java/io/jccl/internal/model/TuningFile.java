package io.jccl.internal.model;

import io.jccl.internal.model.Tuning.Rule;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.SavedText;
import io.jccl.schedule.Collective;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** The text of a {@link Tuning}, which docs/guides/lab.md describes. One thread uses a reader, once. */
public final class TuningFile {
    /** Raise it for any new kind of line, and keep a file of the old version among the tests. */
    private static final int VERSION = 1;

    private static final String MAGIC = "jccl-tuning";
    private static final int MOST_MEBIBYTES = 1;

    private final Consumer<Rule> check;
    private final List<Rule> rules = new ArrayList<>();
    private boolean begun;
    private boolean ended;
    private String layout = "";
    private long windowsFromBytes;

    private TuningFile(Consumer<Rule> check) {
        this.check = check;
    }

    /**
     * Reads a file.
     *
     * @param check throws {@link IllegalArgumentException} for a rule whose algorithm cannot serve
     * @throws IllegalArgumentException with the file's name, the line and the cause
     */
    public static Tuning read(String path, Consumer<Rule> check) {
        List<String> lines =
                SavedText.read(path, "a tuning file", MOST_MEBIBYTES).lines().toList();
        TuningFile file = new TuningFile(check);
        int line = 0;
        try {
            while (line < lines.size()) {
                file.take(lines.get(line++)
                        .replaceFirst("#.*", "")
                        .replaceAll("[\\s\\h]+", " ")
                        .strip());
            }
            return file.finish();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("%s, line %d: %s".formatted(path, Math.max(1, line), e.getMessage()), e);
        }
    }

    /** Returns whether a file is a tuning file of any version, or empty. */
    public static boolean isOne(String path) {
        String text = SavedText.read(path, "a tuning file", MOST_MEBIBYTES);
        return text.isBlank() || text.contains(MAGIC + " ");
    }

    public static String text(Tuning tuning) {
        List<String> lines = new ArrayList<>(List.of(
                MAGIC + " " + VERSION,
                "layout " + tuning.layout(),
                "windows-from " + tuning.windowsFromBytes(),
                "",
                "# collective     from bytes  algorithm"));
        for (Rule rule : tuning.rules()) {
            lines.add(String.format(
                    Locale.ROOT,
                    "%-14s %12d  %s",
                    Formats.lowerCase(rule.collective()),
                    rule.fromBytes(),
                    rule.algorithm()));
        }
        return String.join("\n", lines) + "\nend\n";
    }

    private void take(String line) {
        if (line.isEmpty()) {
            return;
        }
        List<String> words = List.of(line.split(" ", -1));
        require(!ended, "there is more after \"end\".");
        if (!begun) {
            begin(words);
        } else if (line.equals("end")) {
            ended = true;
        } else if (words.getFirst().equals("layout")) {
            require(layout.isEmpty(), "there is a second layout.");
            layout = String.join(" ", words.subList(1, words.size()));
            require(layout.chars().noneMatch(Character::isISOControl), "the layout has a control character.");
        } else if (words.getFirst().equals("windows-from")) {
            require(words.size() == 2, "\"windows-from\" takes one size.");
            windowsFromBytes = bytes(words.getLast());
        } else {
            addRule(words);
        }
    }

    private void begin(List<String> words) {
        require(
                words.size() == 2
                        && words.getFirst().equals(MAGIC)
                        && words.getLast().matches("[1-9][0-9]{0,8}"),
                "this is no tuning file, which starts with \"" + MAGIC + " " + VERSION
                        + "\". Make one with jccl tune.");
        require(
                Integer.parseInt(words.getLast()) <= VERSION,
                "the file has version %s, but this JCCL reads only up to %d. Upgrade JCCL, or run its jccl tune."
                        .formatted(words.getLast(), VERSION));
        begun = true;
    }

    private void addRule(List<String> words) {
        require(words.size() == 3, "a rule is a collective, a size and an algorithm, as in \"all_reduce 0 ring\".");
        Collective collective = Arrays.stream(Collective.values())
                .filter(each -> Formats.lowerCase(each).equals(words.getFirst()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("\"" + words.getFirst() + "\" is no collective."));
        Rule rule = new Rule(collective, bytes(words.get(1)), words.getLast());
        require(
                rules.stream().noneMatch(old -> old.collective() == collective && old.fromBytes() == rule.fromBytes()),
                "an earlier rule has the same collective and size.");
        check.accept(rule);
        rules.add(rule);
    }

    private Tuning finish() {
        require(begun, "the file is empty. Make one with jccl tune.");
        require(ended, "the file is cut short: its last line should be \"end\".");
        require(!layout.isEmpty(), "the file names no layout.");
        return new Tuning(layout, windowsFromBytes, rules);
    }

    private static long bytes(String word) {
        require(word.matches("[0-9]{1,18}"), "\"" + word + "\" is no number of bytes.");
        return Long.parseLong(word);
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
