package io.jccl.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the README and the docs to the product. It starts no command: manual.bats runs those that it can. */
class ManualTest {
    private static final Path CHECKOUT = Path.of("..");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");
    private static final Pattern SCRIPT = Pattern.compile("(?<![\\w/.])(?:scripts|perf|examples|\\.ci)/[\\w./-]*\\w");
    private static final Pattern COMMAND = Pattern.compile("\\./jccl ([a-z][^`#>|)\\n]*)");

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.walk(CHECKOUT.resolve("docs"))) {
            return Stream.concat(Stream.of(CHECKOUT.resolve("README.md")), docs.sorted())
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    static List<String> commands() throws IOException {
        List<String> commands = new ArrayList<>();
        for (Path page : pages()) {
            matches(COMMAND, page)
                    .forEach(command -> commands.add(command.group(1).strip()));
        }
        return commands;
    }

    @ParameterizedTest
    @MethodSource("pages")
    void linksAndScriptsExist(Path page) throws IOException {
        for (MatchResult link : matches(LINK, page)) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (!link.group(2).isEmpty()) {
                assertThat(matches(HEADING, target)).map(ManualTest::anchor).contains(link.group(2));
            }
        }
        for (MatchResult script : matches(SCRIPT, page)) {
            assertThat(CHECKOUT.resolve(script.group())).exists();
        }
    }

    @ParameterizedTest
    @MethodSource("commands")
    void commandsParse(String command) {
        String[] words = command.replace("'", "").split("\\s+", -1);
        assertThatNoException().isThrownBy(() -> Main.commandLine(false).parseArgs(words));
    }

    /** The command-line suite runs that example. */
    @Test
    void theReadmesProgramIsTheFirstExample() throws IOException {
        String program = matches(Pattern.compile("(?s)```java\n.*?(class .*?)```"), CHECKOUT.resolve("README.md"))
                .getFirst()
                .group(1);
        assertThat(Files.readString(CHECKOUT.resolve("examples/HelloAllReduce.java")))
                .contains(program);
    }

    @Test
    void theFirstProgramsCodeIsThatOfTheExamples() throws IOException {
        String examples = Files.readString(CHECKOUT.resolve("examples/HelloAllReduce.java"))
                + Files.readString(CHECKOUT.resolve("examples/FitLine.java"));
        assertThat(matches(Pattern.compile("(?s)```java\n(.*?)```"), CHECKOUT.resolve("docs/start/first-program.md")))
                .isNotEmpty()
                .allSatisfy(block -> assertThat(examples).containsIgnoringWhitespaces(block.group(1)));
    }

    @Test
    void theIndexListsEveryPage() throws IOException {
        Path index = CHECKOUT.resolve("docs/README.md");
        assertThat(matches(LINK, index))
                .map(link -> index.resolveSibling(link.group(1)))
                .containsAll(pages().stream()
                        .filter(page -> !page.endsWith("README.md"))
                        .toList());
    }

    private static List<MatchResult> matches(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page).replace("\\\n", " "))
                .results()
                .toList();
    }

    private static String anchor(MatchResult heading) {
        return heading.group(1)
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^\\w -]", "")
                .replace(' ', '-');
    }
}
