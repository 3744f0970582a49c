package io.jccl.internal.util;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a user's text file, up to a limit. */
public final class SavedText {
    private SavedText() {}

    /**
     * Returns the text, which may begin with a byte-order mark.
     *
     * @param kind such as "a topology"
     * @throws IllegalArgumentException with the file's name and the cause
     */
    public static String read(String path, String kind, int mostMebibytes) {
        int mostBytes = mostMebibytes << 20;
        try (InputStream in = Files.newInputStream(Path.of(path))) {
            byte[] bytes = in.readNBytes(mostBytes + 1);
            if (bytes.length > mostBytes) {
                throw new IllegalArgumentException(
                        "%s is larger than %d MiB, which is the limit for %s.".formatted(path, mostMebibytes, kind));
            }
            // Windows PowerShell redirects output as UTF-16, behind a byte-order mark.
            boolean wide = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xFE;
            return new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException(path + " does not exist.", e);
        } catch (AccessDeniedException e) {
            throw new IllegalArgumentException(path + " cannot be read: permission is denied.", e);
        } catch (IOException e) {
            throw new IllegalArgumentException(path + " cannot be read: " + e.getMessage() + ".", e);
        }
    }
}
