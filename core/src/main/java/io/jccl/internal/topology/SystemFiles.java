package io.jccl.internal.topology;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads sysfs and procfs, of which a container or a virtual machine may hide any part. What is hidden is empty. */
public final class SystemFiles {
    private SystemFiles() {}

    public static String text(Path file) {
        try {
            return Files.readString(file, StandardCharsets.ISO_8859_1).strip();
        } catch (IOException hidden) {
            return "";
        }
    }

    public static List<String> lines(String file) {
        return text(Path.of(file)).lines().toList();
    }

    /** Returns the value on the line that starts with a label, as in {@code /proc/self/status}. */
    public static String firstWordAfter(String label, List<String> lines, String otherwise) {
        return lines.stream()
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip().split("\\s", 2)[0])
                .findFirst()
                .orElse(otherwise);
    }

    /** Returns the whole number that a file starts with. */
    public static int number(Path file, int otherwise) {
        String word = text(file).split("[\\s.:]", 2)[0];
        return word.matches("-?[0-9]{1,9}") ? Integer.parseInt(word) : otherwise;
    }

    /** Returns a folder's entries, sorted by name. */
    public static List<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException | UncheckedIOException hidden) {
            return List.of();
        }
    }

    public static String name(Path file) {
        return String.valueOf(file.getFileName());
    }
}
