package io.jccl.internal.util;

import java.lang.System.Logger.Level;

/** The library's one logger. It is looked up at each use, so a clean run never pays for starting the JDK's logging. */
public final class Log {
    private static final String NAME = "io.jccl";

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
            return;
        }
        System.Logger logger = System.getLogger(NAME);
        if ("java.logging".equals(logger.getClass().getModule().getName())) {
            // The JDK's own logging would name this method as the source. Given no source, it names the logger.
            var severity = java.util.logging.Level.parse(Integer.toString(level.getSeverity()));
            java.util.logging.Logger.getLogger(NAME).logp(severity, null, null, message);
        } else {
            logger.log(level, message);
        }
    }
}
