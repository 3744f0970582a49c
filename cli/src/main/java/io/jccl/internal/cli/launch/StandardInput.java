package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Reads the launcher's standard input for a remote rank 0, which may never read it. */
final class StandardInput {
    private static final int CHUNK_BYTES = 64 << 10;

    /** Positions in {@code /proc/self/stat}, counted from the field after the name of the command. */
    private static final int OWN_GROUP = 2;

    private static final int FOREGROUND_GROUP = 5;

    private StandardInput() {}

    /** Blocks until there are bytes. An empty array marks the end of the input. */
    static byte[] readSome() {
        try {
            byte[] chunk = new byte[CHUNK_BYTES];
            return Arrays.copyOf(chunk, isBackgroundOfTerminal() ? 0 : Math.max(0, System.in.read(chunk)));
        } catch (IOException e) {
            return new byte[0];
        }
    }

    /** A background job must not read its terminal, because the kernel would stop it with SIGTTIN. */
    private static boolean isBackgroundOfTerminal() throws IOException {
        if (!Files.readSymbolicLink(Path.of("/proc/self/fd/0")).toString().matches("/dev/(pts/|tty).*")) {
            return false;
        }
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1);
        return !fields[OWN_GROUP].equals(fields[FOREGROUND_GROUP]);
    }
}
