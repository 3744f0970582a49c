package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The class data archive of the library, which the {@code jccl} script makes, and with which a rank starts sooner. */
final class RankArchive {
    /** The JVM refuses some of these options beside an archive, and a file of arguments may hold any. */
    private static final Pattern OWN_ARRANGEMENTS =
            Pattern.compile("-XX:.*(Archive|AOT|Flags=|VMOptionsFile)|-Xshare|^@");

    private RankArchive() {}

    /** Adds the archive to a command that starts this JDK with the library first on its class path. */
    static List<String> addTo(List<String> command) throws IOException {
        Path archive = Path.of(System.getProperty("jccl.rankArchive", ""));
        Stream<String> inherited = Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
                .flatMap(name -> Stream.ofNullable(System.getenv(name)));
        if (!Files.isRegularFile(archive)
                || command.stream().noneMatch(word -> word.startsWith(JavaCommand.libraryClassPath()))
                || Stream.concat(command.stream(), inherited).anyMatch(OWN_ARRANGEMENTS.asPredicate())
                || !isThisJava(command.getFirst())) {
            return command;
        }
        List<String> words = new ArrayList<>(command);
        // A JVM that cannot use the archive runs without it, and would say so on the program's standard output.
        words.addAll(1, List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off,aot*=off"));
        return words;
    }

    private static boolean isThisJava(String program) throws IOException {
        Stream<Path> candidates = program.contains("/")
                ? Stream.of(Path.of(program))
                : Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
                        .map(folder -> Path.of(folder, program));
        Path found = candidates.filter(Files::isExecutable).findFirst().orElse(null);
        return found != null && Files.isSameFile(found, Path.of(JavaCommand.java()));
    }
}
