package io.jccl.internal.util;

import java.lang.System.Logger.Level;

/** The library's one logger. It is looked up at each use, so a clean run never pays for starting the JDK's logging. */
public final class Log {
    /** The JDK's first log message opens its configuration and time zones, and if that fails, logging stays broken. */
    private static final int DESCRIPTORS_TO_LOG = 4;

    private Log() {}

    public static void warn(String message) {
        log(Level.WARNING, message);
    }

    public static void info(String message) {
        log(Level.INFO, message);
    }

    public static void debug(String message) {
        if (!OpenFiles.hasAtMost(DESCRIPTORS_TO_LOG)) {
            log(Level.DEBUG, message);
        }
    }

    private static void log(Level level, String message) {
        if (OpenFiles.hasAtMost(DESCRIPTORS_TO_LOG)) {
            System.err.println(level + ": " + message);
        } else {
            System.getLogger("io.jccl").log(level, message);
        }
    }
}
