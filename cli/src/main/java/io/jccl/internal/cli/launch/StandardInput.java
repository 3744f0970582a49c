package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The launcher's input, read on behalf of a rank 0 that may never want it. */
final class StandardInput {
    private static final int CHUNK_BYTES = 64 << 10;

    /** In {@code /proc/self/stat}, counted from the field after the command's name. */
    private static final int OWN_GROUP = 2;

    private static final int FOREGROUND_GROUP = 5;

    private StandardInput() {}

    /** Waits for some bytes. None mean the end. */
    static byte[] readSome() {
        try {
            byte[] chunk = new byte[CHUNK_BYTES];
            return Arrays.copyOf(chunk, isBackgroundOfTerminal() ? 0 : Math.max(0, System.in.read(chunk)));
        } catch (IOException e) {
            return new byte[0];
        }
    }

    /** A job that was put in the background would be stopped for reading its terminal. */
    private static boolean isBackgroundOfTerminal() throws IOException {
        if (!Files.readSymbolicLink(Path.of("/proc/self/fd/0")).toString().matches("/dev/(pts/|tty).*")) {
            return false;
        }
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1);
        return !fields[OWN_GROUP].equals(fields[FOREGROUND_GROUP]);
    }
}
