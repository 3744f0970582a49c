package io.jccl.system.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the fuzz targets for users' text share. */
final class Fuzzing {
    private Fuzzing() {}

    static Stream<byte[]> seeds(String... texts) {
        return Stream.of(texts).map(text -> text.getBytes(UTF_8));
    }

    static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }

    /** Returns a new file, which a target fills with each input in turn. */
    static Path temporaryFile() throws IOException {
        Path file = Files.createTempFile("jccl-fuzz", ".txt");
        file.toFile().deleteOnExit();
        return file;
    }

    /** Returns the parser's result, or nothing if it refuses the input with a message of its own. */
    static <T> Optional<T> parsed(Supplier<T> parser) {
        try {
            return Optional.of(parser.get());
        } catch (IllegalArgumentException refusal) {
            assertExplained(refusal);
            return Optional.empty();
        }
    }

    /** Fails if the message is missing, or if it is the JDK's own, which tells a user nothing. */
    static void assertExplained(Exception refusal) {
        assertThat(refusal.getMessage()).isNotBlank();
        for (Throwable cause = refusal; cause != null; cause = cause.getCause()) {
            if (cause instanceof NumberFormatException
                    && refusal.getMessage().endsWith(String.valueOf(cause.getMessage()))) {
                throw new AssertionError("A number was not checked before it was parsed.", refusal);
            }
        }
    }
}
