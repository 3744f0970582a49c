package io.jccl.internal.bench.page;

import io.jccl.internal.bench.parse.BadFileException;
import io.jccl.internal.bench.parse.ResultFiles;
import io.jccl.internal.bench.parse.Run;
import java.io.FileNotFoundException;
import java.io.FileWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns files of results into a page and a CSV file. */
public final class Page {
    private Page() {}

    /**
     * Writes nothing unless all inputs can be read.
     *
     * @return the notes on the inputs, each after its run's name
     */
    public static List<String> write(List<Path> inputs, Path html, @Nullable Path csv) {
        List<Run> runs = ResultFiles.read(inputs);
        refuseToReplaceResults(html, inputs);
        if (csv != null) {
            refuseToReplaceResults(csv, inputs);
            if (isSameFile(html, csv)) {
                throw new BadFileException(csv + " cannot be both the page and the CSV.");
            }
        }
        Contents contents = Contents.of(runs);
        save(html, Html.of(contents));
        if (csv != null) {
            save(csv, contents.csv());
        }
        return runs.stream()
                .flatMap(run -> run.notes().stream().map(note -> run.name() + ": " + note))
                .toList();
    }

    /** Also protects results that are not inputs, such as the first file of "--csv *.log". */
    static void refuseToReplaceResults(Path output, List<Path> inputs) {
        if (inputs.stream().anyMatch(input -> isSameFile(input, output))) {
            throw new BadFileException(output + " is an input, and would be overwritten. Name another output.");
        }
        if (Files.isRegularFile(output) && holdsResults(output)) {
            throw new BadFileException(output + " holds results, and would be overwritten. Name another output.");
        }
    }

    private static boolean holdsResults(Path file) {
        try {
            return !ResultFiles.read(List.of(file)).isEmpty();
        } catch (BadFileException _) {
            return false;
        }
    }

    private static boolean isSameFile(Path first, Path second) {
        try {
            return Files.isSameFile(first, second);
        } catch (IOException _) {
            Path wanted = first.toAbsolutePath().normalize();
            return wanted.equals(second.toAbsolutePath().normalize());
        }
    }

    static void save(Path file, String text) {
        // Unlike Files, FileWriter reports the system's own words, such as "Permission denied".
        try (FileWriter out = new FileWriter(file.toFile(), StandardCharsets.UTF_8)) {
            out.write(text);
        } catch (IOException e) {
            throw new BadFileException(
                    "Cannot write " + (e instanceof FileNotFoundException ? "" : file + ": ") + e.getMessage() + ".");
        }
    }
}
