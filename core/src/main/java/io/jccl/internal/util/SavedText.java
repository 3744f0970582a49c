package io.jccl.internal.util;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;

/**
 * The one reader of users' text files. A file is UTF-8, or whatever its byte-order mark says. A byte that cannot be
 * decoded becomes U+FFFD, so it does no harm in a comment or at the end of a log that was cut short.
 */
public final class SavedText {
    /** Characters that a user who saves or pastes a terminal's output does not mean to keep. */
    private static final Pattern INVISIBLE = Pattern.compile(
            // Testing the first character before the alternatives makes the search of a large log faster.
            "(?=[\\e^\\[\\x{FFFD}\\x{200B}\\x{FEFF}])(?:"
                    // A terminal's colours and cursor movements, and its window title.
                    + "\\e\\[[0-9;?]*+[A-Za-z]|\\e][^\\a\\e\\n]*+\\a"
                    // A colour whose escape was lost or spelled out in pasting, but not a tag such as [mpirun].
                    + "|(?:\\^\\[|\\x{FFFD})?\\[[0-9;]*+m(?![^\\[\\n]{0,80}])"
                    // Zero-width spaces, and the byte-order marks inside files that were concatenated.
                    + "|[\\x{200B}\\x{FEFF}])");

    private SavedText() {}

    /**
     * Returns the text without terminal codes and byte-order marks. Line endings stay as they are.
     *
     * @param kind what the file should hold, such as "a topology"
     * @throws IllegalArgumentException with the file's name and the cause
     */
    public static String read(String path, String kind, int mostMebibytes) {
        return read(path, kind, mostMebibytes, "Check that it is the right file.");
    }

    /** Reads a file likewise, and gives the remedy to a user whose file is too large. */
    public static String read(String path, String kind, int mostMebibytes, String remedy) {
        int mostBytes = mostMebibytes << 20;
        try (InputStream in = Files.newInputStream(Path.of(path))) {
            // The size refuses a large file without reading it. A pipe or a device has no size.
            byte[] bytes = Files.size(Path.of(path)) > mostBytes ? null : in.readNBytes(mostBytes + 1);
            if (bytes == null || bytes.length > mostBytes) {
                throw new IllegalArgumentException("%s is larger than %d MiB, which is the limit for %s. %s"
                        .formatted(path, mostMebibytes, kind, remedy));
            }
            String text = decode(bytes);
            // Only the start counts, because a crash can leave zeros in the middle of a log.
            if (text.chars().limit(64).anyMatch(character -> character == 0)) {
                throw new IllegalArgumentException(
                        path + " is no text. If it is compressed, unpack it. Otherwise save it as UTF-8.");
            }
            return INVISIBLE.matcher(text).replaceAll("");
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException(path + " does not exist.", e);
        } catch (AccessDeniedException e) {
            throw new IllegalArgumentException(path + " cannot be read: permission is denied.", e);
        } catch (IOException e) {
            throw new IllegalArgumentException(path + " cannot be read: " + e.getMessage() + ".", e);
        }
    }

    /** Windows PowerShell writes UTF-16, with a byte-order mark. */
    private static String decode(byte[] bytes) throws IOException {
        try (BOMInputStream in = BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get()) {
            return IOUtils.toString(in, Charsets.toCharset(in.getBOMCharsetName(), StandardCharsets.UTF_8));
        }
    }
}
