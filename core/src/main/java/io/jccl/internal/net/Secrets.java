package io.jccl.internal.net;

import io.jccl.SetupException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Makes the secrets of jobs, and checks those that users give. */
public final class Secrets {
    /** An eavesdropper who records one handshake can try guesses offline. */
    public static final int MIN_CHARACTERS = 16;

    private static final int SECRET_BYTES = 32;

    private Secrets() {}

    public static String generate() {
        byte[] bytes = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** Returns the value of {@code JCCL_SECRET}, unless it is too short. The error never shows it. */
    public static String requireLong(String secret) {
        if (isShort(secret)) {
            throw new SetupException("JCCL_SECRET has fewer than " + MIN_CHARACTERS + " characters, so it could be"
                    + " guessed. Give all ranks one long random secret, such as the output of: openssl rand -hex 16");
        }
        return secret;
    }

    /** Returns the secret in {@code .jccl/secret} under a home folder, which it makes on first use. */
    public static String inHome(Path home) {
        Path file = home.resolve(".jccl").resolve("secret");
        try {
            if (!Files.exists(file)) {
                create(home.resolve(".jccl"), file);
            }
            if (!PosixFilePermissions.toString(Files.getPosixFilePermissions(file))
                    .endsWith("------")) {
                throw new SetupException("Other users have access to " + file + ". Run chmod 600 on it.");
            }
            String secret = Files.readString(file).strip();
            if (isShort(secret)) {
                throw new SetupException("The secret in " + file + " has fewer than " + MIN_CHARACTERS
                        + " characters, so it could be guessed. Delete the file, and JCCL makes a new one.");
            }
            return secret;
        } catch (IOException | UnsupportedOperationException e) {
            throw new SetupException("JCCL_SECRET is unset, and " + file + " cannot be used instead: " + e, e);
        }
    }

    private static boolean isShort(String secret) {
        return secret.codePointCount(0, secret.length()) < MIN_CHARACTERS;
    }

    /** Ranks race to do this. A hard link lets one win, with its file already whole. */
    private static void create(Path folder, Path file) throws IOException {
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Path draft = Files.createTempFile(folder, "secret", ".new");
        try {
            Files.createLink(file, Files.writeString(draft, generate() + "\n"));
        } catch (FileAlreadyExistsException lostTheRace) {
            // The winner's secret serves.
        } finally {
            Files.delete(draft);
        }
    }
}
