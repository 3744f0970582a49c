package io.jccl.internal.setup;

import io.jccl.internal.topology.SystemFiles;
import io.jccl.internal.util.StatusFolder;
import io.jccl.spi.Credentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;

/** The store of a job on one host. It is a file in a folder that only its user can enter, so it can hold a secret. */
final class JobIdFile implements JobIdStore {
    private static final String PREFIX = "rendezvous-";
    private static final Duration AGE_OF_LEFTOVERS = Duration.ofDays(1);

    private final String name;

    /** The name includes the network namespace, as containers may share the folder and the key, but not loopback. */
    JobIdFile(String key) {
        name = PREFIX + Credentials.of(key).token(networkNamespace()).substring(0, 32);
    }

    @Override
    public void post(String jobId) throws IOException {
        Path folder = StatusFolder.ofThisUser().path();
        if (jobId.isEmpty()) {
            Files.deleteIfExists(folder.resolve(name));
            return;
        }
        removeLeftovers(folder);
        Path draft = Files.writeString(Files.createTempFile(folder, PREFIX, ".new"), jobId);
        Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public String read() throws IOException {
        try {
            return Files.readString(StatusFolder.ofThisUser().path().resolve(name));
        } catch (NoSuchFileException notYet) {
            return "";
        }
    }

    @Override
    public String toString() {
        return "this host's /tmp";
    }

    /** Removes the files of ranks that were killed while they waited. */
    private static void removeLeftovers(Path folder) {
        for (Path file : SystemFiles.list(folder)) {
            // The time is 0 if another job has just removed its file, and may be about to write the next.
            long modified = file.toFile().lastModified();
            boolean old = modified > 0 && System.currentTimeMillis() - modified > AGE_OF_LEFTOVERS.toMillis();
            if (old && SystemFiles.name(file).startsWith(PREFIX)) {
                StatusFolder.remove(file);
            }
        }
    }

    private static String networkNamespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString();
        } catch (IOException noNamespaces) {
            return "";
        }
    }
}
