package io.jccl.internal.bench.parse;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.internal.bench.page.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads files of results, whichever kind each is. */
public final class ResultFiles {
    private static final int MAX_FILE_MEBIBYTES = 256;
    private static final int MAX_ROWS = 200_000;
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private ResultFiles() {}

    public static List<Run> read(List<Path> files) throws BadFileException {
        List<Path> distinct = files.stream().map(Path::normalize).distinct().toList();
        List<Run> runs = new ArrayList<>();
        Set<String> names = new HashSet<>();
        int rows = 0;
        for (Path file : distinct) {
            List<RunDraft> drafts = parse(file.toString(), text(file));
            String name = Text.label(shortestName(file, distinct));
            for (int index = 0; index < drafts.size(); index++) {
                String numbered = drafts.size() == 1 ? name : name + " #" + (index + 1);
                while (!names.add(numbered)) {
                    numbered += "′";
                }
                runs.add(drafts.get(index).finish(numbered));
                rows += drafts.get(index).results.size();
            }
            if (rows > MAX_ROWS) {
                throw new BadFileException(
                        "%s brings the rows to %d, and a page holds at most %d.".formatted(file, rows, MAX_ROWS));
            }
        }
        return runs;
    }

    static List<RunDraft> parse(String file, String text) throws BadFileException {
        if (text.isBlank()) {
            throw new BadFileException(file, 1, "the file is empty.");
        }
        return text.stripLeading().startsWith("{")
                ? List.of(JsonRunParser.parse(file, text))
                : LogParser.parse(file, text);
    }

    private static String text(Path file) throws BadFileException {
        byte[] bytes = bytes(file);
        if (bytes.length > MAX_FILE_MEBIBYTES << 20) {
            throw new BadFileException("%s is larger than %d MiB. Remove the debug lines, as with grep -v 'NCCL INFO'."
                    .formatted(file, MAX_FILE_MEBIBYTES));
        }
        // No UTF-8 has the bytes FE and FF, which make UTF-16's byte-order mark.
        boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
        String text = new String(bytes, wide ? UTF_16 : UTF_8).replace(BYTE_ORDER_MARK, "");
        if (text.chars().limit(64).anyMatch(character -> character == 0)) {
            throw new BadFileException(file.toString(), 1, "this is not text. If it is compressed, unpack it first.");
        }
        return text;
    }

    private static byte[] bytes(Path file) throws BadFileException {
        try (InputStream in = Files.newInputStream(file)) {
            return in.readNBytes((MAX_FILE_MEBIBYTES << 20) + 1);
        } catch (IOException e) {
            throw new BadFileException("Cannot read " + file + ": " + reason(e) + ".");
        }
    }

    public static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "No such file or folder";
            case AccessDeniedException _ -> "Permission denied";
            case FileSystemException named -> String.valueOf(named.getReason());
            default -> String.valueOf(failure.getMessage());
        };
    }

    /** Keeps only as many folders as tell the files apart, since a page gets passed around. */
    private static String shortestName(Path file, List<Path> all) {
        for (int start = file.getNameCount() - 1; start >= 0; start--) {
            Path tail = file.subpath(start, file.getNameCount());
            if (all.stream().filter(other -> other.endsWith(tail)).count() == 1) {
                return tail.toString();
            }
        }
        return file.toString();
    }
}
