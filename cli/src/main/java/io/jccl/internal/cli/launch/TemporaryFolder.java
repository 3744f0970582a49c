package io.jccl.internal.cli.launch;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A folder that the JVM deletes as it exits, after its shutdown hooks have stopped the ranks that read it. */
record TemporaryFolder(Path path) implements AutoCloseable {
    static TemporaryFolder create() throws IOException {
        return new TemporaryFolder(Files.createTempDirectory("jccl-"));
    }

    /** Makes a copy of the folder that was {@linkplain #pack packed}, perhaps on another host. */
    static TemporaryFolder unpack(Map<String, String> files) throws IOException {
        try (TemporaryFolder folder = create()) {
            for (Map.Entry<String, String> file : files.entrySet()) {
                Path copy = folder.path.resolve(file.getKey());
                Files.createDirectories(copy.resolveSibling(""));
                Files.write(copy, Base64.getDecoder().decode(file.getValue()));
            }
            return folder;
        }
    }

    /** Returns each file's bytes in Base64, by its relative path. */
    Map<String, String> pack() throws IOException {
        Map<String, String> files = new HashMap<>();
        try (Stream<Path> paths = Files.walk(path)) {
            for (Path file : paths.filter(Files::isRegularFile).toList()) {
                files.put(
                        path.relativize(file).toString(), Base64.getEncoder().encodeToString(Files.readAllBytes(file)));
            }
        }
        return files;
    }

    /** Registers the folder, and the files that it holds now, for deletion at exit. */
    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(path)) {
            files.map(Path::toFile).forEach(File::deleteOnExit);
        }
    }
}
